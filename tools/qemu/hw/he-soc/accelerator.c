/*
 * he-soc: a stand-in for the DMA master in the lab's accelerator socket
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "hw/irq.h"
#include "accelerator.h"

#define SLOT_SIZE (64 * KiB)
#define CYCLES_PER_WORD 76

#define REG_CONTROL 0x00
#define CONTROL_START BIT(0)
#define CONTROL_INTERRUPT BIT(1)
#define REG_STATUS 0x04
#define STATUS_BUSY BIT(0)
#define STATUS_DONE BIT(1)
#define REG_WORDS 0x18

static void update_line(Accelerator *s)
{
    qemu_set_irq(s->line, s->status & STATUS_DONE &&
                          s->control & CONTROL_INTERRUPT);
}

static void finish(void *opaque)
{
    Accelerator *s = opaque;

    s->status = STATUS_DONE;
    update_line(s);
}

static uint64_t accelerator_read(void *opaque, hwaddr offset, unsigned size)
{
    Accelerator *s = opaque;

    switch (offset) {
    case REG_CONTROL:
        return s->control;
    case REG_STATUS:
        return s->status;
    case REG_WORDS:
        return s->words;
    default:
        qemu_log_mask(LOG_UNIMP, "he-soc: accelerator read at 0x%"
                      HWADDR_PRIx "\n", offset);
        return 0;
    }
}

static void accelerator_write(void *opaque, hwaddr offset, uint64_t value,
                              unsigned size)
{
    Accelerator *s = opaque;

    switch (offset) {
    case REG_CONTROL:
        s->control = value & CONTROL_INTERRUPT;
        if (value & CONTROL_START && !(s->status & STATUS_BUSY)) {
            s->status = STATUS_BUSY;
            lockstep_set_alarm(&s->alarm, lockstep_now() +
                               (uint64_t)s->words * CYCLES_PER_WORD);
        }
        break;
    case REG_STATUS:
        s->status &= ~(value & STATUS_DONE);
        break;
    case REG_WORDS:
        if (!(s->status & STATUS_BUSY)) {
            s->words = value;
        }
        break;
    default:
        qemu_log_mask(LOG_UNIMP, "he-soc: accelerator write at 0x%"
                      HWADDR_PRIx "\n", offset);
    }
    update_line(s);
}

static const MemoryRegionOps accelerator_ops = {
    .read = accelerator_read,
    .write = accelerator_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 4, .max_access_size = 4 },
};

void accelerator_init(Accelerator *s, Object *owner, qemu_irq line)
{
    s->line = line;
    lockstep_add_alarm(&s->alarm, finish, s);
    memory_region_init_io(&s->region, owner, &accelerator_ops, s,
                          "he-soc.accelerator", SLOT_SIZE);
}
