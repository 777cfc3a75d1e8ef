/*
 * he-soc: the platform-level interrupt controller
 *
 * Unlike QEMU's SiFive PLIC, it takes a line that is still high at completion
 * for a new request, and it has erratum S1.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "hw/irq.h"
#include "plic.h"

#define PLIC_SIZE 0x4000000
#define PRIORITY_MASK 7

#define PENDING_BASE 0x1000
#define ENABLE_BASE 0x2000
#define ENABLE_STRIDE 0x80
#define CONTEXT_BASE 0x200000
#define CONTEXT_STRIDE 0x1000

typedef enum PlicRegister {
    REG_NONE,
    REG_PRIORITY,
    REG_PENDING,
    REG_ENABLE,
    REG_THRESHOLD,
    REG_CLAIM,
} PlicRegister;

static unsigned best_source(const Plic *s, const PlicContext *context)
{
    unsigned best = 0, best_priority = context->threshold;
    uint32_t left = s->pending[context->word] & context->enabled;

    for (; left; left &= left - 1) {
        unsigned source = 32 * context->word + ctz32(left);

        if (s->priorities[source] > best_priority) {
            best = source;
            best_priority = s->priorities[source];
        }
    }
    return best;
}

/* A request stays pending until it is claimed, even if its line drops. */
static void update(Plic *s)
{
    for (unsigned word = 0; word < PLIC_WORDS; word++) {
        s->pending[word] |= s->levels[word] & ~s->claimed[word];
    }
    for (unsigned i = 0; i < 2 * he_soc_harts; i++) {
        PlicContext *context = &s->contexts[i];

        if (context->raised != !!best_source(s, context)) {
            context->raised = !context->raised;
            qemu_set_irq(context->line, context->raised);
        }
    }
}

static void set_bit_of(uint32_t *words, unsigned source, bool value)
{
    words[source / 32] = deposit32(words[source / 32], source % 32, 1, value);
}

static void set_input(void *opaque, int source, int level)
{
    Plic *s = opaque;

    set_bit_of(s->levels, source, level);
    update(s);
}

static unsigned claim(Plic *s, const PlicContext *context)
{
    unsigned source = best_source(s, context);

    if (source) {
        set_bit_of(s->pending, source, false);
        set_bit_of(s->claimed, source, true);
        update(s);
    }
    return source;
}

static PlicRegister decode(Plic *s, hwaddr offset, PlicContext **context,
                           unsigned *index)
{
    hwaddr enabling = (offset - ENABLE_BASE) / ENABLE_STRIDE;
    hwaddr claiming = (offset - CONTEXT_BASE) / CONTEXT_STRIDE;

    *index = offset % PENDING_BASE / 4;
    if (offset < PENDING_BASE && *index < PLIC_SOURCES) {
        return REG_PRIORITY;
    }
    if (offset - PENDING_BASE < 4 * PLIC_WORDS) {
        return REG_PENDING;
    }
    if (claiming < 2 * he_soc_harts && *index < 2) {
        *context = &s->contexts[claiming];
        return *index ? REG_CLAIM : REG_THRESHOLD;
    }
    *index = offset % ENABLE_STRIDE / 4;
    if (enabling < 2 * he_soc_harts && *index < PLIC_WORDS) {
        *context = &s->contexts[enabling];
        return REG_ENABLE;
    }
    qemu_log_mask(LOG_GUEST_ERROR, "he-soc: no PLIC register at 0x%"
                  HWADDR_PRIx "\n", offset);
    return REG_NONE;
}

static uint64_t plic_read(void *opaque, hwaddr offset, unsigned size)
{
    Plic *s = opaque;
    PlicContext *context;
    unsigned index;

    switch (decode(s, offset, &context, &index)) {
    case REG_PRIORITY:
        return s->priorities[index];
    case REG_PENDING:
        return s->pending[index];
    case REG_ENABLE:
        return index == context->word ? context->enabled : 0;
    case REG_THRESHOLD:
        return context->threshold;
    case REG_CLAIM:
        return claim(s, context);
    default:
        return 0;
    }
}

static void plic_write(void *opaque, hwaddr offset, uint64_t value,
                       unsigned size)
{
    Plic *s = opaque;
    PlicContext *context;
    unsigned index;

    switch (decode(s, offset, &context, &index)) {
    case REG_PRIORITY:
        s->priorities[index] = index ? value & PRIORITY_MASK : 0;
        break;
    case REG_ENABLE:
        context->word = index;
        context->enabled = value;
        break;
    case REG_THRESHOLD:
        context->threshold = value & PRIORITY_MASK;
        break;
    case REG_CLAIM:
        if (value < PLIC_SOURCES) {
            set_bit_of(s->claimed, value, false);
        }
        break;
    default:
        return;
    }
    update(s);
}

static const MemoryRegionOps plic_ops = {
    .read = plic_read,
    .write = plic_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 4, .max_access_size = 4 },
};

void plic_reset(Plic *s)
{
    memset(s->pending, 0, sizeof(s->pending));
    memset(s->claimed, 0, sizeof(s->claimed));
    memset(s->priorities, 0, sizeof(s->priorities));
    for (unsigned i = 0; i < 2 * he_soc_harts; i++) {
        s->contexts[i].enabled = 0;
        s->contexts[i].threshold = 0;
    }
    update(s);
}

void plic_init(Plic *s, Object *owner)
{
    s->inputs = qemu_allocate_irqs(set_input, s, PLIC_SOURCES);
    memory_region_init_io(&s->region, owner, &plic_ops, s, "he-soc.plic",
                          PLIC_SIZE);
}
