/* SPDX-License-Identifier: GPL-2.0-only */
/* Registers of the APMU and of its event units. All are 32 bits wide. */
#ifndef APMU_REGS_H
#define APMU_REGS_H

#include <linux/bits.h>

#define APMU_NR_COUNTERS		32
#define APMU_MAX_PORTS			31

#define APMU_TIMER_LO			0x0000
#define APMU_TIMER_HI			0x0004
#define APMU_PERIOD_LO			0x0008
#define APMU_PERIOD_HI			0x000c
#define APMU_STATUS			0x1000
#define   APMU_STATUS_STALL		BIT(0)
#define APMU_BOOT			0x1004
#define APMU_SPARE0			0x1008
#define APMU_SPARE1			0x100c

/* Each counter has a page, which holds the four registers below. */
#define APMU_COUNTER(n)			(0x2000 + (n) * 0x1000)
#define APMU_REGS_SIZE			APMU_COUNTER(APMU_NR_COUNTERS)

#define APMU_COUNT			0x0
#define   APMU_COUNT_PENDING		BIT(31)
#define   APMU_COUNT_OVERFLOW		BIT(30)
#define   APMU_COUNT_VALUE		GENMASK(30, 0)
#define APMU_SEL			0x4
#define   APMU_SEL_PORT			GENMASK(23, 20)
#define   APMU_SEL_PORT_MASK		GENMASK(19, 16)
#define   APMU_SEL_SOURCE		GENMASK(15, 12)
#define   APMU_SEL_SOURCE_MASK		GENMASK(11, 8)
#define   APMU_SEL_EVENT		GENMASK(7, 4)
#define   APMU_SEL_EVENT_MASK		GENMASK(3, 0)
#define APMU_INFO			0x8
#define   APMU_INFO_IRQ_ENABLE		BIT(24)
#define   APMU_INFO_MODE		BIT(23)
#define   APMU_INFO_UPPER		GENMASK(22, 19)
#define   APMU_INFO_LOWER		GENMASK(18, 15)
#define   APMU_INFO_OP			GENMASK(14, 10)
#define   APMU_INFO_END			GENMASK(9, 5)
#define   APMU_INFO_START		GENMASK(4, 0)
#define APMU_BUDGET			0xc

enum apmu_op {
	APMU_OP_ADD,
	APMU_OP_KEEP_MAX,
	APMU_OP_KEEP_MIN,
	APMU_OP_INCR_EQ,
	APMU_OP_INCR_NEQ,
	APMU_OP_INCR_LT,
	APMU_OP_INCR_GT,
	APMU_OP_INCR_LTE,
	APMU_OP_INCR_GTE,
	APMU_OP_INCR_IN_RANGE,
	APMU_OP_INCR_NOT_IN_RANGE,
	APMU_OP_ADD_EQ,
	APMU_OP_ADD_NEQ,
	APMU_OP_ADD_LT,
	APMU_OP_ADD_GT,
	APMU_OP_ADD_LTE,
	APMU_OP_ADD_GTE,
	APMU_OP_ADD_IN_RANGE,
	APMU_OP_ADD_NOT_IN_RANGE,
};

/* A packet's event id has 4 bits, and its info 17. Its port and source have 4 or 5. */
#define APMU_EVENT_BITS			4
#define APMU_PACKET_INFO_BITS		17

/* What a bus snooping unit (SPU) sends. */
enum apmu_spu_event {
	APMU_SPU_READ = 1,
	APMU_SPU_WRITE,
	APMU_SPU_READ_RESPONSE,
	APMU_SPU_WRITE_RESPONSE,
};

#define APMU_SPU_INFO_BYTES_END		14
#define APMU_SPU_INFO_UNALIGNED		15
#define APMU_SPU_INFO_LATENCY_END	15

/* A core's event unit (EVU). Its slot registers are in reverse order. */
#define APMU_EVU_NR_SLOTS		4
#define APMU_EVU_NR_MILESTONES		4
#define APMU_EVU_SLOT(s)		(0x0c - 4 * (s))
#define APMU_EVU_MILESTONE(m)		(0x10 + 8 * (m))
#define APMU_EVU_SIZE			APMU_EVU_MILESTONE(APMU_EVU_NR_MILESTONES)

/* On revision c, an EVU packet's source is the mode in which the event happened. */
#define APMU_PRIVILEGE_USER			0
#define APMU_PRIVILEGE_KERNEL		1
#define APMU_PRIVILEGE_MACHINE_BIT		BIT(1)
#define APMU_PRIVILEGE_BITS			GENMASK(2, 0)

#define APMU_EVU_CODE_L1I_MISS		1
#define APMU_EVU_CODE_L1D_MISS		2
#define APMU_EVU_CODE_ITLB_MISS		3
#define APMU_EVU_CODE_DTLB_MISS		4
#define APMU_EVU_CODE_LOAD		5
#define APMU_EVU_CODE_STORE		6
#define APMU_EVU_CODE_BRANCH		9
#define APMU_EVU_CODE_MISPREDICT	10
#define APMU_EVU_CODE_MILESTONE		23
#define APMU_EVU_CODES			GENMASK(APMU_EVU_CODE_MILESTONE, 1)

/* Revision c's token buckets, as an offset from the APMU's registers. */
#define APMU_BUCKET_PAGE		0x202000
#define APMU_BUCKET(core)		(0x20 * (core))
#define APMU_BUCKET_LIMIT		0x00
#define APMU_BUCKET_REFILL		0x04
#define APMU_BUCKET_INTERVAL		0x08
#define APMU_BUCKET_WRITE_COST		0x0c
#define APMU_BUCKET_READ_COST		0x10
#define APMU_BUCKET_ENABLE		0x14

#endif /* APMU_REGS_H */
