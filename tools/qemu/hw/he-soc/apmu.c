/*
 * he-soc Advanced Performance Monitoring Unit (arXiv 2608.04247)
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "migration/vmstate.h"
#include "system/qtest.h"
#include "apmu-internal.h"
#include "trace.h"

/* The scratchpads power up undefined, so let nothing rely on zeroes. */
#define SCRATCHPAD_POISON 0xff

void apmu_advance(ApmuState *s, uint64_t cycle)
{
    /* The device behind the PE's window may call back in here. */
    if (cycle <= s->now || s->advancing) {
        return;
    }
    s->advancing = true;
    if (s->pe.state != PE_PARKED) {
        apmu_pe_run(s, cycle);
    }
    apmu_counters_settle(&s->counters, cycle);
    s->now = cycle;
    s->advancing = false;
}

void apmu_packet(ApmuState *s, const ApmuPacket *packet)
{
    apmu_advance(s, packet->cycle);
    trace_apmu_packet(s->now, packet->port, packet->event, packet->source,
                      packet->info);
    apmu_counters_accept(&s->counters, packet, s->now);
}

uint64_t apmu_cycle(const ApmuState *s)
{
    return s->now;
}

bool apmu_is_stalled(const ApmuState *s)
{
    return ARRAY_FIELD_EX32(s->control, STATUS, STALL);
}

uint64_t apmu_next_activity(const ApmuState *s)
{
    if (apmu_pe_is_busy(s)) {
        return s->now;
    }
    return s->counters.due == APMU_NEVER ? APMU_NEVER : s->counters.due + 1;
}

uint32_t apmu_listening_ports(const ApmuState *s)
{
    return s->counters.listening_ports;
}

ApmuState *apmu_create(Object *parent, const ApmuWiring *wiring)
{
    ApmuState *s = APMU(qdev_new(TYPE_APMU));

    s->wiring = *wiring;
    s->ispm_base = wiring->base + APMU_ISPM_OFFSET;
    s->ispm_size = wiring->revision == APMU_REVISION_A ? APMU_ISPM_SIZE_A :
                                                         APMU_ISPM_SIZE_B;
    s->dspm_base = s->ispm_base + s->ispm_size;
    s->window_size = wiring->window ? memory_region_size(wiring->window) : 0;
    s->reach_base = MIN(wiring->base, wiring->window_base);
    s->reach_size = MAX(s->dspm_base + APMU_DSPM_SIZE,
                        wiring->window_base + s->window_size) - s->reach_base;

    object_property_add_child(parent, "apmu", OBJECT(s));
    sysbus_realize_and_unref(SYS_BUS_DEVICE(s), &error_fatal);
    sysbus_mmio_map(SYS_BUS_DEVICE(s), 0, wiring->base);
    if (qtest_enabled()) {
        apmu_map_qtest_port(s);
    }
    return s;
}

static void apmu_reset_hold(Object *obj, ResetType type)
{
    ApmuState *s = APMU(obj);

    memset(s->control, 0, sizeof(s->control));
    s->control[R_STATUS] = R_STATUS_STALL_MASK;
    s->control[R_BOOT] = s->ispm_base;
    s->register_writes_hang = false;
    memset(s->ispm, SCRATCHPAD_POISON, sizeof(s->ispm));
    memset(s->dspm, SCRATCHPAD_POISON, sizeof(s->dspm));
    apmu_counters_reset(&s->counters, s->irq, &s->wiring);
    apmu_pe_reset(s);
}

static void apmu_init(Object *obj)
{
    ApmuState *s = APMU(obj);

    memory_region_init_io(&s->mmio, obj, &apmu_host_ops, s, TYPE_APMU,
                          APMU_MMIO_SIZE);
    sysbus_init_mmio(SYS_BUS_DEVICE(s), &s->mmio);
    for (unsigned n = 0; n < APMU_NUM_COUNTERS; n++) {
        sysbus_init_irq(SYS_BUS_DEVICE(s), &s->irq[n]);
    }
}

static const VMStateDescription apmu_vmstate = {
    .name = TYPE_APMU,
    .unmigratable = true,
};

static void apmu_class_init(ObjectClass *klass, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(klass);

    dc->desc = "Advanced Performance Monitoring Unit";
    dc->vmsd = &apmu_vmstate;
    /* Only apmu_create() can wire it up. */
    dc->user_creatable = false;
    RESETTABLE_CLASS(klass)->phases.hold = apmu_reset_hold;
}

static const TypeInfo apmu_types[] = {
    {
        .name = TYPE_APMU,
        .parent = TYPE_SYS_BUS_DEVICE,
        .instance_size = sizeof(ApmuState),
        .instance_init = apmu_init,
        .class_init = apmu_class_init,
    },
};

DEFINE_TYPES(apmu_types)
