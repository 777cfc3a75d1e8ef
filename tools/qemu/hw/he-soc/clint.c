/*
 * he-soc: the core-local interruptor, on the lock-step clock
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "hw/irq.h"
#include "clint.h"

#define CLINT_SIZE 0xc0000
#define CLINT_MTIMECMP 0x4000
#define CLINT_MTIME 0xbff8

static uint64_t mtime(void)
{
    return lockstep_now() / HE_SOC_CYCLES_PER_TICK;
}

static void update_timers(void *opaque)
{
    Clint *s = opaque;
    uint64_t next = LOCKSTEP_NEVER;

    for (unsigned i = 0; i < he_soc_harts; i++) {
        uint64_t compare = s->harts[i].compare;

        qemu_set_irq(s->harts[i].timer_line, compare <= mtime());
        if (compare > mtime() && compare < next / HE_SOC_CYCLES_PER_TICK) {
            next = compare * HE_SOC_CYCLES_PER_TICK;
        }
    }
    lockstep_set_alarm(&s->alarm, next);
}

static uint64_t clint_read(void *opaque, hwaddr offset, unsigned size)
{
    Clint *s = opaque;
    hwaddr timer = (offset - CLINT_MTIMECMP) / 8;

    if (offset / 4 < he_soc_harts && size == 4) {
        return s->harts[offset / 4].software;
    }
    if (timer < he_soc_harts) {
        return extract64(s->harts[timer].compare, offset % 8 * 8, size * 8);
    }
    if (offset - CLINT_MTIME < 8) {
        return extract64(mtime(), offset % 8 * 8, size * 8);
    }
    qemu_log_mask(LOG_GUEST_ERROR, "he-soc: bad CLINT read at 0x%"
                  HWADDR_PRIx "\n", offset);
    return 0;
}

static void clint_write(void *opaque, hwaddr offset, uint64_t value,
                        unsigned size)
{
    Clint *s = opaque;
    hwaddr timer = (offset - CLINT_MTIMECMP) / 8;

    if (offset / 4 < he_soc_harts && size == 4) {
        s->harts[offset / 4].software = value & 1;
        qemu_set_irq(s->harts[offset / 4].software_line, value & 1);
    } else if (timer < he_soc_harts) {
        s->harts[timer].compare = deposit64(s->harts[timer].compare,
                                            offset % 8 * 8, size * 8, value);
        update_timers(s);
    } else {
        qemu_log_mask(LOG_GUEST_ERROR, "he-soc: bad CLINT write at 0x%"
                      HWADDR_PRIx "\n", offset);
    }
}

static const MemoryRegionOps clint_ops = {
    .read = clint_read,
    .write = clint_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 4, .max_access_size = 8 },
    .impl = { .min_access_size = 4, .max_access_size = 8 },
};

void clint_reset(Clint *s)
{
    for (unsigned i = 0; i < he_soc_harts; i++) {
        s->harts[i].compare = UINT64_MAX;
        s->harts[i].software = false;
        qemu_irq_lower(s->harts[i].software_line);
    }
    update_timers(s);
}

void clint_init(Clint *s, Object *owner)
{
    lockstep_add_alarm(&s->alarm, update_timers, s);
    memory_region_init_io(&s->region, owner, &clint_ops, s, "he-soc.clint",
                          CLINT_SIZE);
}
