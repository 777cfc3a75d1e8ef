/*
 * he-soc APMU: register layout
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_APMU_BITS_H
#define HW_HE_SOC_APMU_BITS_H

#include "hw/registerfields.h"
#include "qemu/units.h"

#define APMU_MMIO_SIZE      (2 * MiB)

/* A register page holds four words, which repeat every 16 bytes. */
#define APMU_PAGE_SIZE      0x1000
#define APMU_PAGE_WORDS     4
#define APMU_PAGE_TIMER     0
#define APMU_PAGE_CONTROL   1
#define APMU_PAGE_COUNTER0  2

#define APMU_ISPM_OFFSET    0x22000
#define APMU_ISPM_SIZE_A    (4 * KiB)
#define APMU_ISPM_SIZE_B    (8 * KiB)
/* The DSPM follows the ISPM. */
#define APMU_DSPM_SIZE      (128 * KiB)

#define APMU_DECERR_DATA    0xbadcab1e

/* The timer page */
REG32(TIMER_LOW, 0x0)
REG32(TIMER_HIGH, 0x4)
REG32(PERIOD_LOW, 0x8)
REG32(PERIOD_HIGH, 0xc)

/* The control page; its other two words are plain storage */
REG32(STATUS, 0x0)
    FIELD(STATUS, STALL, 0, 1)
REG32(BOOT, 0x4)
    FIELD(BOOT, ADDRESS, 8, 24)

/* A counter's page */
REG32(COUNT, 0x0)
    FIELD(COUNT, VALUE, 0, 31)
    FIELD(COUNT, OVERFLOW, 30, 1)
    FIELD(COUNT, PENDING, 31, 1)
REG32(SEL, 0x4)
REG32(INFO, 0x8)
    FIELD(INFO, START, 0, 5)
    FIELD(INFO, END, 5, 5)
    FIELD(INFO, OPCODE, 10, 5)
    FIELD(INFO, LOWER, 15, 4)
    FIELD(INFO, UPPER, 19, 4)
    FIELD(INFO, INFO_MODE, 23, 1)
    FIELD(INFO, IRQ_ENABLE, 24, 1)
REG32(BUDGET, 0xc)

/* SEL has filters for the event, source and port, each a value above a mask. */
#define APMU_EVENT_BITS       4
#define APMU_ID_BITS          4
#define APMU_WIDE_ID_BITS     5

#define APMU_PACKET_IDS       32
#define APMU_PACKET_INFO_BITS 17

typedef enum ApmuOpcode {
    APMU_ADD,
    APMU_KEEP_MAX,
    APMU_KEEP_MIN,
    APMU_INCR_CMP_EQ,
    APMU_INCR_CMP_NEQ,
    APMU_INCR_CMP_LT,
    APMU_INCR_CMP_GT,
    APMU_INCR_CMP_LTE,
    APMU_INCR_CMP_GTE,
    APMU_INCR_IN_RANGE,
    APMU_INCR_NOT_IN_RANGE,
    APMU_ADD_CMP_EQ,
    APMU_ADD_CMP_NEQ,
    APMU_ADD_CMP_LT,
    APMU_ADD_CMP_GT,
    APMU_ADD_CMP_LTE,
    APMU_ADD_CMP_GTE,
    APMU_ADD_IN_RANGE,
    APMU_ADD_NOT_IN_RANGE,
} ApmuOpcode;

#endif
