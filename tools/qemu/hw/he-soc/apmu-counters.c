/*
 * he-soc APMU: the counters and the timer
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/host-utils.h"
#include "qemu/log.h"
#include "hw/irq.h"
#include "apmu-counters.h"
#include "trace.h"

/* Cycles from a packet to the one at whose end COUNT changes */
#define COUNT_MODE_DELAY 1
#define INFO_MODE_DELAY  2

/* The chip has no limit; a write that has waited this long counts as hung. */
#define WRITE_WAIT_LIMIT 1024

#define FOR_EACH_COUNTER(n, counters) \
    for (uint32_t left_ = (counters), n; \
         left_ && (n = ctz32(left_), true); left_ &= left_ - 1)

static void assign_bit(uint32_t *counters, unsigned n, bool set)
{
    *counters = deposit32(*counters, n, 1, set);
}

static void set_value(ApmuCounters *bank, unsigned n, uint32_t value)
{
    bank->counter[n].value = value & R_COUNT_VALUE_MASK;
    assign_bit(&bank->overflow, n, value & R_COUNT_OVERFLOW_MASK);
}

static void set_value_pending(ApmuCounters *bank, unsigned n, uint32_t value)
{
    set_value(bank, n, value);
    bank->pending |= BIT(n);
}

/* E4: a line whose interrupt is disabled keeps its level. */
static void update_irqs(ApmuCounters *bank)
{
    uint32_t changed = (bank->irq_level ^ bank->overflow) & bank->irq_enable;

    bank->irq_level ^= changed;
    FOR_EACH_COUNTER(n, changed) {
        bool level = bank->irq_level & BIT(n);

        trace_apmu_irq(n, level);
        qemu_set_irq(bank->irq[n], level);
    }
}

static uint32_t info_slice(uint32_t info, uint32_t packet_info)
{
    unsigned start = FIELD_EX32(info, INFO, START);
    unsigned end = FIELD_EX32(info, INFO, END);
    uint32_t x = extract32(packet_info, 0, APMU_PACKET_INFO_BITS) >> start;

    return end + 1 < start ? x : x & (BIT_ULL(end + 1 - start) - 1);
}

static bool info_condition(const ApmuCounters *bank, uint32_t info, uint32_t x,
                           uint32_t value)
{
    uint32_t lower = FIELD_EX32(info, INFO, LOWER);
    uint32_t upper = FIELD_EX32(info, INFO, UPPER);

    switch (FIELD_EX32(info, INFO, OPCODE)) {
    case APMU_ADD:
        return true;
    case APMU_KEEP_MAX:
        return x > value;
    case APMU_KEEP_MIN:
        return bank->keeps_minimum ? x < value : x > value;
    case APMU_INCR_CMP_EQ:
    case APMU_ADD_CMP_EQ:
        return x == lower;
    case APMU_INCR_CMP_NEQ:
    case APMU_ADD_CMP_NEQ:
        return x != lower;
    case APMU_INCR_CMP_LT:
    case APMU_ADD_CMP_LT:
        return x < lower;
    case APMU_INCR_CMP_GT:
    case APMU_ADD_CMP_GT:
        return x > lower;
    case APMU_INCR_CMP_LTE:
    case APMU_ADD_CMP_LTE:
        return x <= lower;
    case APMU_INCR_CMP_GTE:
    case APMU_ADD_CMP_GTE:
        return x >= lower;
    case APMU_INCR_IN_RANGE:
    case APMU_ADD_IN_RANGE:
        return x >= lower && x <= upper;
    case APMU_INCR_NOT_IN_RANGE:
    case APMU_ADD_NOT_IN_RANGE:
        return x < lower || x > upper;
    default:
        return false;
    }
}

static uint32_t info_action(uint32_t info, uint32_t x, uint32_t value)
{
    switch (FIELD_EX32(info, INFO, OPCODE)) {
    case APMU_KEEP_MAX:
    case APMU_KEEP_MIN:
        return x;
    case APMU_INCR_CMP_EQ ... APMU_INCR_NOT_IN_RANGE:
    case APMU_ADD_CMP_EQ: /* E2 */
    case APMU_ADD_CMP_NEQ:
        return value + 1;
    default:
        return value + x;
    }
}

static void apply_match(ApmuCounters *bank, unsigned n, uint32_t operand)
{
    const ApmuCounter *c = &bank->counter[n];
    uint32_t x;

    if (!(bank->info_mode & BIT(n))) {
        set_value_pending(bank, n, c->value + operand);
        return;
    }
    x = info_slice(c->info, operand);
    if (info_condition(bank, c->info, x, c->value)) {
        set_value_pending(bank, n, info_action(c->info, x, c->value));
    }
}

static void apply_write(ApmuCounters *bank, unsigned n)
{
    const ApmuCountWrite *write = &bank->counter[n].write;
    uint32_t count = apmu_merge(apmu_count(bank, n), write->data,
                                write->strobes);

    set_value(bank, n, count);
    assign_bit(&bank->pending, n, count & R_COUNT_PENDING_MASK);
}

static void report_hung_write(unsigned n, const char *cause)
{
    qemu_log_mask(LOG_GUEST_ERROR,
                  "apmu: E3: a write to counter %u hangs the bus: %s\n",
                  n, cause);
}

/*
 * A hart cannot be made to wait, so its write shows at once. It is applied
 * again on top of each writer that it would have waited for.
 */
static void repeat_delayed_write(ApmuCounters *bank, unsigned n, uint64_t cycle)
{
    ApmuCountWrite *write = &bank->counter[n].write;

    if (likely(write->cycle != cycle)) {
        return;
    }
    apply_write(bank, n);
    write->cycle++;
    if (++write->waited == WRITE_WAIT_LIMIT) {
        report_hung_write(n, "it matches a packet in every cycle");
        write->cycle = APMU_NEVER;
    }
}

static ApmuStage *stage_of(ApmuCounters *bank, uint64_t cycle)
{
    return &bank->stage[cycle % APMU_PIPELINE_DEPTH];
}

static void find_due(ApmuCounters *bank, uint64_t from)
{
    bank->due = bank->reload_cycle;
    for (uint64_t cycle = from; cycle <= from + INFO_MODE_DELAY; cycle++) {
        if (stage_of(bank, cycle)->matched) {
            bank->due = MIN(bank->due, cycle);
            return;
        }
    }
}

static void set_timer(ApmuCounters *bank, uint64_t timer, uint64_t cycle)
{
    bank->timer = timer;
    bank->timer_cycle = cycle;
    if (!bank->period ||
        uadd64_overflow(cycle, bank->period - 1 - MIN(timer, bank->period - 1),
                        &bank->reload_cycle)) {
        bank->reload_cycle = APMU_NEVER;
    }
}

void apmu_counters_run_due(ApmuCounters *bank)
{
    uint64_t cycle = bank->due;
    ApmuStage *stage = stage_of(bank, cycle);

    if (unlikely(cycle == bank->reload_cycle)) {
        /* E6: no counter is spared. */
        FOR_EACH_COUNTER(n, ~bank->written_by_pe) {
            set_value_pending(bank, n, bank->counter[n].budget);
            repeat_delayed_write(bank, n, cycle);
        }
        set_timer(bank, 0, cycle + 1);
    } else {
        FOR_EACH_COUNTER(n, stage->matched & ~bank->written_by_pe) {
            apply_match(bank, n, stage->operand[n]);
            repeat_delayed_write(bank, n, cycle);
        }
    }
    stage->matched = 0;
    find_due(bank, cycle + 1);
    update_irqs(bank);
}

static void accept_counts(ApmuCounters *bank, uint32_t counters, uint64_t cycle)
{
    ApmuStage *stage = stage_of(bank, cycle);

    FOR_EACH_COUNTER(n, counters) {
        stage->operand[n] = stage->matched & BIT(n) ? stage->operand[n] + 1 : 1;
    }
    stage->matched |= counters;
    bank->due = MIN(bank->due, cycle);
}

static void accept_info(ApmuCounters *bank, uint32_t counters,
                        const ApmuPacket *packet, uint64_t cycle)
{
    ApmuStage *stage = stage_of(bank, cycle);

    FOR_EACH_COUNTER(n, counters) {
        if (unlikely(stage->matched & BIT(n))) {
            if (stage->port[n] > packet->port) {
                continue; /* E7 */
            }
            /* Only a late packet shares a cycle on one port: lose neither. */
            if (stage->port[n] == packet->port) {
                apply_match(bank, n, stage->operand[n]);
            }
        }
        stage->operand[n] = packet->info;
        stage->port[n] = packet->port;
    }
    stage->matched |= counters;
    bank->due = MIN(bank->due, cycle);
}

void apmu_counters_accept(ApmuCounters *bank, const ApmuPacket *packet,
                          uint64_t cycle)
{
    uint32_t matched = bank->by_port[packet->port % APMU_PACKET_IDS] &
                       bank->by_event[packet->event % APMU_PACKET_IDS] &
                       bank->by_source[packet->source % APMU_PACKET_IDS];

    if (matched & ~bank->info_mode) {
        accept_counts(bank, matched & ~bank->info_mode,
                      cycle + COUNT_MODE_DELAY);
    }
    if (matched & bank->info_mode) {
        accept_info(bank, matched & bank->info_mode, packet,
                    cycle + INFO_MODE_DELAY);
    }
}

/*
 * Several bus accesses can share a cycle here, whereas on the chip accepted
 * packets have landed before the next access arrives.
 */
static void land_accepted(ApmuCounters *bank, unsigned n, uint64_t from)
{
    for (uint64_t cycle = from; cycle <= from + INFO_MODE_DELAY; cycle++) {
        ApmuStage *stage = stage_of(bank, cycle);

        if (stage->matched & BIT(n)) {
            apply_match(bank, n, stage->operand[n]);
            repeat_delayed_write(bank, n, cycle);
            stage->matched &= ~BIT(n);
        }
    }
    bank->counter[n].write.cycle = APMU_NEVER;
}

static bool filter_accepts(uint32_t filter, unsigned bits, unsigned id)
{
    return (id & extract32(filter, 0, bits)) == extract32(filter, bits, bits);
}

static void compile_filters(ApmuCounters *bank, unsigned n)
{
    uint32_t event = bank->counter[n].sel;
    uint32_t source = event >> 2 * APMU_EVENT_BITS;
    uint32_t port = source >> 2 * bank->id_bits;
    bool on = extract32(event, APMU_EVENT_BITS, APMU_EVENT_BITS);

    for (unsigned id = 0; id < APMU_PACKET_IDS; id++) {
        assign_bit(&bank->by_event[id], n,
                   filter_accepts(event, APMU_EVENT_BITS, id));
        assign_bit(&bank->by_source[id], n,
                   filter_accepts(source, bank->id_bits, id));
        assign_bit(&bank->by_port[id], n,
                   on && filter_accepts(port, bank->id_bits, id));
        assign_bit(&bank->listening_ports, id, bank->by_port[id]);
    }
}

uint32_t apmu_counter_read(const ApmuCounters *bank, unsigned n, unsigned reg)
{
    const ApmuCounter *c = &bank->counter[n];

    switch (reg) {
    case R_COUNT:
        return apmu_count(bank, n);
    case R_SEL:
        return c->sel;
    case R_INFO:
        return c->info;
    default:
        return c->budget;
    }
}

void apmu_counter_write(ApmuCounters *bank, unsigned n, unsigned reg,
                        uint32_t data, uint32_t strobes, uint64_t cycle)
{
    ApmuCounter *c = &bank->counter[n];

    switch (reg) {
    case R_COUNT:
        if (bank->period == 1) {
            report_hung_write(n, "PERIOD is 1");
            return;
        }
        c->write = (ApmuCountWrite) {
            .cycle = cycle, .data = data, .strobes = strobes,
        };
        apply_write(bank, n);
        break;
    case R_SEL:
        land_accepted(bank, n, cycle);
        c->sel = apmu_merge(c->sel, data, strobes);
        compile_filters(bank, n);
        break;
    case R_INFO:
        land_accepted(bank, n, cycle);
        c->info = apmu_merge(c->info, data, strobes);
        assign_bit(&bank->info_mode, n, c->info & R_INFO_INFO_MODE_MASK);
        assign_bit(&bank->irq_enable, n, c->info & R_INFO_IRQ_ENABLE_MASK);
        break;
    default:
        c->budget = apmu_merge(c->budget, data, strobes);
    }
    update_irqs(bank);
}

void apmu_counter_pe_write(ApmuCounters *bank, unsigned n, uint32_t value,
                           uint64_t cycle)
{
    set_value(bank, n, value);
    repeat_delayed_write(bank, n, cycle);
    bank->written_by_pe = BIT(n);
    apmu_counters_settle(bank, cycle + 1);
    bank->written_by_pe = 0;
    update_irqs(bank);
}

void apmu_counters_pe_acknowledge(ApmuCounters *bank, uint32_t counters,
                                  uint64_t cycle)
{
    apmu_counters_settle(bank, cycle + 1);
    bank->pending &= ~counters;
}

static uint64_t timer_at(const ApmuCounters *bank, uint64_t cycle)
{
    return bank->timer + (bank->period ? cycle - bank->timer_cycle : 0);
}

uint32_t apmu_timer_read(const ApmuCounters *bank, unsigned reg, uint64_t cycle)
{
    uint64_t both = reg < R_PERIOD_LOW ? timer_at(bank, cycle) : bank->period;

    return extract64(both, reg % 2 * 32, 32);
}

void apmu_timer_write(ApmuCounters *bank, unsigned reg, uint32_t data,
                      uint32_t strobes, uint64_t cycle)
{
    uint64_t timer = timer_at(bank, cycle);
    uint32_t half = apmu_timer_read(bank, reg, cycle);

    if (reg < R_PERIOD_LOW) {
        qemu_log_mask(LOG_GUEST_ERROR, "apmu: SLVERR: TIMER is read-only\n");
        return;
    }
    bank->period = deposit64(bank->period, reg % 2 * 32, 32,
                             apmu_merge(half, data, strobes));
    set_timer(bank, timer, cycle);
    find_due(bank, cycle);
}

void apmu_counters_reset(ApmuCounters *bank, qemu_irq *irq,
                         const ApmuWiring *wiring)
{
    *bank = (ApmuCounters) {
        .due = APMU_NEVER, .reload_cycle = APMU_NEVER, .irq = irq,
        .id_bits = wiring->wide_selector ? APMU_WIDE_ID_BITS : APMU_ID_BITS,
        .keeps_minimum = wiring->revision == APMU_REVISION_C,
    };
    for (unsigned n = 0; n < APMU_NUM_COUNTERS; n++) {
        bank->counter[n].write.cycle = APMU_NEVER;
        qemu_irq_lower(irq[n]);
    }
}
