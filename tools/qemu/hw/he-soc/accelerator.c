/*
 * he-soc: the DMA master in the lab's accelerator socket
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "exec/address-spaces.h"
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
#define STATUS_ERROR BIT(2)
#define REG_JOB 0x08
#define REG_ID 0x20
#define ID 0xac0c9b9f
#define REG_CYCLES 0x24

enum { JOB_SOURCE = 0, JOB_DESTINATION = 2, JOB_WORDS = 4, JOB_ARGUMENT };

static void update_line(Accelerator *s)
{
    qemu_set_irq(s->line, s->status & STATUS_DONE &&
                          s->control & CONTROL_INTERRUPT);
}

static void finish(Accelerator *s, uint32_t status)
{
    s->status = status;
    s->last_cycles = lockstep_now() - s->started;
    update_line(s);
}

static void make_request(void *opaque)
{
    Accelerator *s = opaque;
    bool write = s->requests % 2;
    const uint32_t *base = &s->job[write ? JOB_DESTINATION : JOB_SOURCE];
    uint64_t address = deposit64(base[0], 32, 32, base[1]) +
                       s->requests / 2 * 8;
    Transfer transfer = {
        .kind = write ? TRANSFER_MASTER_WRITE : TRANSFER_MASTER_READ,
        .source = he_soc_harts,
        .port = PORT_SOCKET_SPU,
        .id = he_soc_harts,
        .size = 8,
        .offset = address - HE_SOC_DRAM_BASE,
    };

    if (!s->directory || s->requests++ / 2 == s->job[JOB_WORDS]) {
        finish(s, STATUS_DONE);
        return;
    }
    if (address - HE_SOC_DRAM_BASE > HE_SOC_DRAM_SIZE - 8) {
        finish(s, STATUS_DONE | STATUS_ERROR);
        return;
    }

    if (write) {
        stq_le_phys(&address_space_memory, address,
                    s->word + s->job[JOB_ARGUMENT]);
    } else {
        s->word = ldq_le_phys(&address_space_memory, address);
    }
    lockstep_set_alarm(&s->alarm, lockstep_now() +
                       l1_access_of_master(s->directory, &transfer,
                                           lockstep_now()));
}

static void start(Accelerator *s)
{
    uint64_t words = s->directory ? 0 : s->job[JOB_WORDS];

    s->status = STATUS_BUSY;
    s->started = lockstep_now();
    s->requests = 0;
    lockstep_set_alarm(&s->alarm, s->started + words * CYCLES_PER_WORD);
}

static uint64_t accelerator_read(void *opaque, hwaddr offset, unsigned size)
{
    Accelerator *s = opaque;

    switch (offset) {
    case REG_CONTROL:
        return s->control;
    case REG_STATUS:
        return s->status;
    case REG_JOB ... REG_ID - 4:
        return s->job[(offset - REG_JOB) / 4];
    case REG_ID:
        return ID;
    case REG_CYCLES:
        return s->last_cycles;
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
            start(s);
        }
        break;
    case REG_STATUS:
        s->status &= ~(value & STATUS_DONE);
        break;
    case REG_JOB ... REG_ID - 4:
        if (!(s->status & STATUS_BUSY)) {
            s->job[(offset - REG_JOB) / 4] = value;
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

void accelerator_init(Accelerator *s, Object *owner, qemu_irq line,
                      L1Directory *directory)
{
    s->directory = directory;
    s->line = line;
    lockstep_add_alarm(&s->alarm, make_request, s);
    memory_region_init_io(&s->region, owner, &accelerator_ops, s,
                          "he-soc.accelerator", SLOT_SIZE);
}
