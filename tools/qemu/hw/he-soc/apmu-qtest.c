/*
 * he-soc APMU: a port through which qtests stand in for the machine
 *
 * It exists only under -accel qtest, just above the APMU.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "exec/address-spaces.h"
#include "apmu-internal.h"

/* Present a packet in the current cycle. */
REG32(QTEST_PACKET, 0x0)
    FIELD(QTEST_PACKET, SOURCE, 0, 4)
    FIELD(QTEST_PACKET, INFO, 4, 17)
    FIELD(QTEST_PACKET, EVENT, 21, 4)
    FIELD(QTEST_PACKET, PORT, 25, 4)
/* Run this many cycles. */
REG32(QTEST_RUN, 0x4)
/* What the PE has touched since any of these was written */
REG32(QTEST_LOWEST_WORD, 0x8)
REG32(QTEST_HIGHEST_WORD, 0xc)
REG32(QTEST_COUNTERS_WRITTEN, 0x10)

#define QTEST_PORT_SIZE 0x14

static uint64_t qtest_port_read(void *opaque, hwaddr offset, unsigned size)
{
    ApmuState *s = opaque;

    switch (offset) {
    case A_QTEST_LOWEST_WORD:
        return s->pe.lowest_word;
    case A_QTEST_HIGHEST_WORD:
        return s->pe.highest_word;
    case A_QTEST_COUNTERS_WRITTEN:
        return s->pe.counters_written;
    default:
        return apmu_cycle(s);
    }
}

static void qtest_port_write(void *opaque, hwaddr offset, uint64_t data,
                             unsigned size)
{
    ApmuState *s = opaque;

    if (offset == A_QTEST_RUN) {
        apmu_advance(s, apmu_cycle(s) + data);
        return;
    }
    if (offset != A_QTEST_PACKET) {
        s->pe.lowest_word = UINT32_MAX;
        s->pe.highest_word = 0;
        s->pe.counters_written = 0;
        return;
    }
    apmu_packet(s, &(ApmuPacket) {
        .cycle = apmu_cycle(s),
        .port = FIELD_EX32(data, QTEST_PACKET, PORT),
        .event = FIELD_EX32(data, QTEST_PACKET, EVENT),
        .source = FIELD_EX32(data, QTEST_PACKET, SOURCE),
        .info = FIELD_EX32(data, QTEST_PACKET, INFO),
    });
}

static const MemoryRegionOps qtest_port_ops = {
    .read = qtest_port_read,
    .write = qtest_port_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 4, .max_access_size = 4 },
};

void apmu_map_qtest_port(ApmuState *s)
{
    memory_region_init_io(&s->qtest_port, OBJECT(s), &qtest_port_ops, s,
                          TYPE_APMU "-qtest", QTEST_PORT_SIZE);
    memory_region_add_subregion(get_system_memory(),
                                s->wiring.base + APMU_MMIO_SIZE,
                                &s->qtest_port);
}
