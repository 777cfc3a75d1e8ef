/*
 * he-soc APMU: the processing element, a two-stage Ibex
 *
 * An instruction takes effect in its first cycle. That is when both the
 * previous one has finished and its own last word has been fetched.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "apmu-internal.h"
#include "trace.h"

#define CYCLES_FETCH        2
#define CYCLES_ALU          1
#define CYCLES_DSPM         2
#define CYCLES_COUNTER      2
#define CYCLES_REGISTER_LOAD 3
#define CYCLES_MUL          3
#define CYCLES_MULH         4
#define CYCLES_DIV          37
#define CYCLES_DIV_BY_ZERO  2
#define CYCLES_JUMP         4
#define CYCLES_TAKEN_BRANCH 6
#define CYCLES_JUMP_FETCH_AHEAD 5
/* Not measured on the RTL; taken to be a branch's. */
#define CYCLES_TRAP         6

/* Fetch stops when the prefetch buffer holds two words beyond the one in use */
#define FETCH_LEAD          (2 * CYCLES_FETCH)

static uint32_t fetch_skew(const ApmuState *s)
{
    return apmu_has_pe_bus_errata(s) ? 4 : 0; /* E8 */
}

static PeInsn decode_at(const ApmuState *s, uint32_t pc)
{
    uint32_t offset = pc - s->ispm_base + fetch_skew(s);
    uint32_t left = offset < s->ispm_size ? s->ispm_size - offset : 0;
    PeInsn insn = { .op = PE_FETCH_FAULT };

    if (left) {
        insn = apmu_pe_decode(ldn_le_p(&s->ispm[offset], MIN(left, 4)), pc);
    }
    if (s->wiring.revision != APMU_REVISION_C) {
        insn.op = apmu_pe_without_snapshots(insn.op);
    } else {
        insn.op = apmu_pe_with_snapshots(insn.op);
    }
    if (insn.length > left) {
        insn.op = PE_FETCH_FAULT;
    }
    insn.fetch_cycles = pc % 4 && insn.length == 2 ? 0 : CYCLES_FETCH;
    return insn;
}

/* The entry past the ISPM's last halfword stands for all that is outside. */
static inline const PeInsn *insn_at(const ApmuState *s, uint32_t pc)
{
    return &s->pe.code[MIN(pc - s->ispm_base, s->ispm_size) / 2];
}

static void decode_halfwords(ApmuState *s, int first, int last)
{
    for (int i = MAX(first, 0); i <= last; i++) {
        s->pe.code[i] = decode_at(s, s->ispm_base + 2 * i);
    }
}

void apmu_pe_ispm_written(ApmuState *s, uint32_t offset)
{
    int first = ((int)offset - (int)fetch_skew(s)) / 2;

    /* An instruction that starts just before the word reaches into it. */
    decode_halfwords(s, first - 1, first + 1);
}

/*
 * The word at @target arrives in @cycle. An instruction at its start will be
 * charged for that word, but one in its middle only for the next.
 */
static inline int64_t fetch_cycle_after_jump(uint32_t target, int64_t cycle)
{
    return target % 4 ? cycle : cycle - CYCLES_FETCH;
}

static void redirect(ApmuPe *pe, uint32_t target, uint64_t cycle)
{
    pe->pc = target;
    pe->free_cycle = cycle;
    pe->fetch_cycle = fetch_cycle_after_jump(target, cycle);
}

void apmu_pe_hang(ApmuState *s, const char *format, ...)
{
    g_autofree char *cause = NULL;
    va_list args;

    va_start(args, format);
    cause = g_strdup_vprintf(format, args);
    va_end(args);
    qemu_log_mask(LOG_GUEST_ERROR, "apmu: %s: the PE hangs at PC 0x%08x\n",
                  cause, s->pe.pc);
    s->pe.state = PE_HUNG;
}

static void trap(ApmuState *s, PeCause cause, uint32_t value)
{
    ApmuPe *pe = &s->pe;

    trace_apmu_pe_trap(s->now, pe->pc, cause, value);
    redirect(pe, apmu_pe_enter_trap(&pe->csrs, pe->pc, cause, value),
             s->now + CYCLES_TRAP);
}

static void count_retired(PeCsrs *csrs, const PeInsn *insn)
{
    csrs->total[PE_STAT_RETIRED]++;
    csrs->total[PE_STAT_COMPRESSED] += insn->length == 2;
}

static void retire(ApmuPe *pe, const PeInsn *insn, uint64_t free_cycle)
{
    count_retired(&pe->csrs, insn);
    pe->pc += insn->length;
    pe->free_cycle = free_cycle;
}

static void count_access(PeCsrs *csrs, PeStatistic kind, unsigned cycles)
{
    csrs->total[kind]++;
    csrs->total[PE_STAT_DATA_WAITS] += cycles - 1;
}

static inline unsigned access_size(PeOp op)
{
    return op == PE_LW || op == PE_SW ? 4 :
           op == PE_LH || op == PE_LHU || op == PE_SH ? 2 : 1;
}

static void execute_load(ApmuState *s, const PeInsn *insn, uint32_t address)
{
    ApmuPe *pe = &s->pe;
    uint32_t value;
    unsigned cycles = apmu_pe_load(s, address, access_size(insn->op), &value);

    if (pe->state == PE_HUNG) {
        return;
    }
    if (!cycles) {
        trap(s, PE_CAUSE_LOAD_FAULT, address);
        return;
    }
    pe->x[insn->rd] = insn->op == PE_LB ? (uint32_t)(int8_t)value :
                      insn->op == PE_LH ? (uint32_t)(int16_t)value : value;
    count_access(&pe->csrs, PE_STAT_LOADS, cycles);
    retire(pe, insn, s->now + cycles);
}

static void execute_store(ApmuState *s, const PeInsn *insn, uint32_t address)
{
    ApmuPe *pe = &s->pe;
    unsigned cycles = apmu_pe_store(s, address, access_size(insn->op),
                                    pe->x[insn->rs2]);

    if (pe->state != PE_HUNG) {
        count_access(&pe->csrs, PE_STAT_STORES, cycles);
        retire(pe, insn, s->now + cycles);
    }
}

static void begin_wait(ApmuState *s, const PeInsn *insn, uint32_t mask)
{
    if (!mask) {
        apmu_pe_hang(s, "E10: wait on an empty mask");
        return;
    }
    s->pe.state = PE_WAITING;
    s->pe.wait = *insn;
    s->pe.wait_mask = mask;
    s->pe.free_cycle = s->now + CYCLES_COUNTER - 1;
}

static void take_snapshots(ApmuState *s, uint32_t counters)
{
    for (unsigned n = 0; n < APMU_NUM_COUNTERS; n++) {
        if (counters & BIT(n)) {
            s->pe.snapshots[n] = s->counters.counter[n].value;
        }
    }
}

static uint32_t awaited_counters(const ApmuState *s)
{
    return s->pe.wait_mask & (s->pe.wait.op == PE_CNT_WFP ?
                              s->counters.pending : s->counters.overflow);
}

/* Returns false if the wait lasts until @end. */
static bool finish_wait(ApmuState *s, uint64_t end)
{
    ApmuCounters *bank = &s->counters;
    ApmuPe *pe = &s->pe;
    uint64_t cycle = MAX(pe->free_cycle, s->now);
    uint32_t awaited;

    for (;; cycle = bank->due + 1) {
        if (cycle >= end) {
            return false;
        }
        apmu_counters_settle(bank, cycle);
        awaited = awaited_counters(s);
        if (awaited) {
            break;
        }
        if (bank->due == APMU_NEVER) {
            return false;
        }
    }
    /* E16: cnt.wfo clears nothing. */
    if (pe->wait.op == PE_CNT_WFP) {
        apmu_counters_pe_acknowledge(bank, awaited, cycle);
    }
    pe->x[pe->wait.rd] = awaited;
    pe->state = PE_RUNNING;
    retire(pe, &pe->wait, cycle + 1);
    return true;
}

static void trap_illegal_counter_op(ApmuState *s, const PeInsn *insn)
{
    PeOp first;

    trap(s, PE_CAUSE_ILLEGAL, insn->imm);
    first = insn_at(s, s->pe.pc)->op;
    if ((first >= PE_LB && first <= PE_LHU) || first == PE_CNT_RD) {
        apmu_pe_hang(s, "the handler of an illegal counter instruction opens "
                     "with a load or cnt.rd");
    }
}

/* Whatever can trap, hang, wait or change a register of the APMU. */
static void execute_rare(ApmuState *s, const PeInsn *insn)
{
    ApmuPe *pe = &s->pe;
    PeCsrs *csrs = &pe->csrs;
    uint32_t rs1 = pe->x[insn->rs1];

    switch (insn->op) {
    case PE_LB ... PE_LHU:
        execute_load(s, insn, rs1 + insn->imm);
        return;
    case PE_SB ... PE_SW:
        execute_store(s, insn, rs1 + insn->imm);
        return;
    case PE_CNT_WFP:
    case PE_CNT_WFO:
        begin_wait(s, insn, rs1 + pe->x[insn->rs2]);
        return;
    case PE_CNT_BAD_WAIT:
        apmu_pe_hang(s, "E10: wait with funct7 above 1");
        return;
    case PE_CNT_ILLEGAL:
        trap_illegal_counter_op(s, insn);
        return;
    case PE_FETCH_FAULT:
        trap(s, PE_CAUSE_FETCH_FAULT, pe->pc);
        return;
    case PE_EBREAK:
        trap(s, PE_CAUSE_BREAKPOINT, 0);
        return;
    case PE_ECALL:
        trap(s, csrs->user_mode ? PE_CAUSE_USER_ECALL : PE_CAUSE_MACHINE_ECALL,
             0);
        return;
    case PE_READ_MCYCLE:
    case PE_CSR:
        csrs->total[PE_STAT_CYCLES] = s->now;
        if (apmu_pe_csr_access(csrs, insn->imm, rs1, &pe->x[insn->rd])) {
            retire(pe, insn, s->now + CYCLES_ALU);
            return;
        }
        break;
    case PE_MRET:
        if (!csrs->user_mode) {
            count_retired(csrs, insn);
            redirect(pe, apmu_pe_leave_trap(csrs), s->now + CYCLES_TRAP);
            return;
        }
        break;
    case PE_WFI:
        if (apmu_pe_wfi_is_legal(csrs)) {
            apmu_pe_hang(s, "E10: wfi, with no interrupt connected");
            return;
        }
        break;
    }
    trap(s, PE_CAUSE_ILLEGAL, insn->imm);
}

/* E13: the data port decodes the adder's output, whatever the instruction. */
static inline uint32_t note_sum(ApmuState *s, uint32_t sum)
{
    if (unlikely(sum - s->reach_base < s->reach_size)) {
        s->pe.last_target = apmu_pe_target(s, sum) ?: s->pe.last_target;
    }
    return sum;
}

/* NULL unless @address is that of a word of the DSPM. */
static inline void *plain_dspm(ApmuState *s, uint32_t address, PeStatistic kind)
{
    uint32_t offset = address - s->dspm_base;

    if (unlikely(offset >= APMU_DSPM_SIZE || offset % 4)) {
        return NULL;
    }
    s->pe.last_target = PE_TARGET_DSPM;
    count_access(&s->pe.csrs, kind, CYCLES_DSPM);
    return &s->dspm[offset];
}

static inline bool is_count_register(const ApmuState *s, uint32_t address)
{
    return address % APMU_PAGE_SIZE == A_COUNT &&
           (address - (uint32_t)s->wiring.base) / APMU_PAGE_SIZE -
           APMU_PAGE_COUNTER0 < APMU_NUM_COUNTERS;
}

/* How a program that must not wait polls for pending counters. */
static inline uint32_t load_count(ApmuState *s, uint32_t address,
                                  uint64_t cycle)
{
    unsigned page = (address - (uint32_t)s->wiring.base) / APMU_PAGE_SIZE;

    s->pe.last_target = PE_TARGET_REGISTERS;
    count_access(&s->pe.csrs, PE_STAT_LOADS, CYCLES_REGISTER_LOAD);
    apmu_counters_settle(&s->counters, cycle);
    return apmu_count(&s->counters, page - APMU_PAGE_COUNTER0);
}

static uint32_t multiply_high(PeOp op, uint32_t a, uint32_t b)
{
    uint64_t wide_a = op == PE_MULHU ? (int64_t)a : (int32_t)a;
    uint64_t wide_b = op == PE_MULH ? (int32_t)b : (int64_t)b;

    return wide_a * wide_b >> 32;
}

static uint32_t divide(PeOp op, uint32_t a, uint32_t b)
{
    bool is_signed = op == PE_DIV || op == PE_REM;
    int64_t dividend = is_signed ? (int32_t)a : (int64_t)a;
    int64_t divisor = is_signed ? (int32_t)b : (int64_t)b;

    if (op == PE_DIV || op == PE_DIVU) {
        return b ? dividend / divisor : -1;
    }
    return b ? dividend % divisor : a;
}

/*
 * The hot loop. Returns NULL once the next instruction would start at or
 * after @end, or an instruction for execute_rare() that starts in free_cycle.
 * Narrow accesses count as rare.
 */
static const PeInsn *run_common(ApmuState *s, int64_t end)
{
    ApmuCounters *bank = &s->counters;
    ApmuPe *pe = &s->pe;
    PeCsrs *csrs = &pe->csrs;
    int64_t cycle = pe->free_cycle, fetched = pe->fetch_cycle;
    uint32_t *x = pe->x, pc = pe->pc;
    const PeInsn *insn = insn_at(s, pc);

    for (;;) {
        int64_t arrival = MAX(fetched + insn->fetch_cycles, cycle - FETCH_LEAD);
        uint32_t a = x[insn->rs1], b = x[insn->rs2], imm = insn->imm;
        unsigned cycles = CYCLES_ALU;
        uint32_t result = 0;
        bool taken;
        void *data;

        if (unlikely(MAX(cycle, arrival) >= end)) {
            insn = NULL;
            break;
        }
        csrs->total[PE_STAT_FETCH_WAITS] += MAX(cycle, arrival) - cycle;
        cycle = MAX(cycle, arrival);
        fetched = arrival;

        switch (insn->op) {
        case PE_LI:
            result = note_sum(s, imm);
            break;
        case PE_ADDI:
            result = note_sum(s, a + imm);
            break;
        case PE_SLTI:
            result = (int32_t)a < (int32_t)imm;
            break;
        case PE_SLTIU:
            result = a < imm;
            break;
        case PE_XORI:
            result = a ^ imm;
            break;
        case PE_ORI:
            result = a | imm;
            break;
        case PE_ANDI:
            result = a & imm;
            break;
        case PE_SLLI:
            result = a << imm % 32;
            break;
        case PE_SRLI:
            result = a >> imm % 32;
            break;
        case PE_SRAI:
            result = (int32_t)a >> imm % 32;
            break;
        case PE_ADD:
            result = note_sum(s, a + b);
            break;
        case PE_SUB:
            result = note_sum(s, a - b);
            break;
        case PE_SLT:
            result = (int32_t)a < (int32_t)b;
            break;
        case PE_SLTU:
            result = a < b;
            break;
        case PE_XOR:
            result = a ^ b;
            break;
        case PE_OR:
            result = a | b;
            break;
        case PE_AND:
            result = a & b;
            break;
        case PE_SLL:
            result = a << b % 32;
            break;
        case PE_SRL:
            result = a >> b % 32;
            break;
        case PE_SRA:
            result = (int32_t)a >> b % 32;
            break;
        case PE_MUL:
            cycles = CYCLES_MUL;
            csrs->total[PE_STAT_MULTIPLY_WAITS] += cycles - 1;
            result = a * b;
            break;
        case PE_MULH ... PE_MULHU:
            cycles = CYCLES_MULH;
            csrs->total[PE_STAT_MULTIPLY_WAITS] += cycles - 1;
            result = multiply_high(insn->op, a, b);
            break;
        case PE_DIV ... PE_REMU:
            cycles = b ? CYCLES_DIV : CYCLES_DIV_BY_ZERO;
            csrs->total[PE_STAT_DIVIDE_WAITS] += cycles - 1;
            result = divide(insn->op, a, b);
            break;
        case PE_JALR:
            imm = (a + imm) & ~1;
            /* fall through */
        case PE_JAL:
            csrs->total[PE_STAT_JUMPS]++;
            x[insn->rd] = pc + insn->length;
            cycles = CYCLES_JUMP;
            goto jump;
        case PE_BEQ:
            taken = a == b;
            goto branch;
        case PE_BNE:
            taken = a != b;
            goto branch;
        case PE_BLT:
            taken = (int32_t)a < (int32_t)b;
            goto branch;
        case PE_BGE:
            taken = (int32_t)a >= (int32_t)b;
            goto branch;
        case PE_BLTU:
            taken = a < b;
            goto branch;
        case PE_BGEU:
            taken = a >= b;
            goto branch;
        case PE_LW:
            data = plain_dspm(s, a + imm, PE_STAT_LOADS);
            if (likely(data)) {
                cycles = CYCLES_DSPM;
                result = ldl_le_p(data);
            } else if (is_count_register(s, a + imm)) {
                cycles = CYCLES_REGISTER_LOAD;
                result = load_count(s, a + imm, cycle);
            } else {
                goto rare;
            }
            break;
        case PE_SW:
            data = plain_dspm(s, a + imm, PE_STAT_STORES);
            if (unlikely(!data)) {
                goto rare;
            }
            cycles = CYCLES_DSPM;
            stl_le_p(data, b);
            break;
        case PE_CNT_RD:
            apmu_counters_settle(bank, cycle);
            cycles = CYCLES_COUNTER;
            result = a + b < APMU_NUM_COUNTERS ? bank->counter[a + b].value : 0;
            break;
        case PE_CNT_READ_SNAPSHOT:
            cycles = CYCLES_COUNTER;
            result = a + b < APMU_NUM_COUNTERS ? pe->snapshots[a + b] : 0;
            break;
        case PE_CNT_SNAP:
            apmu_counters_settle(bank, cycle);
            cycles = CYCLES_COUNTER;
            take_snapshots(s, a);
            result = 0;
            break;
        case PE_CNT_WR:
            apmu_counters_settle(bank, cycle);
            if (a + imm < APMU_NUM_COUNTERS) {
                apmu_counter_pe_write(bank, a + imm, b, cycle);
                pe->counters_written |= 1u << (a + imm);
            }
            cycles = CYCLES_COUNTER;
            break;
        case PE_READ_MCYCLE:
            if (unlikely(csrs->user_mode)) {
                goto rare;
            }
            csrs->total[PE_STAT_CYCLES] = cycle;
            result = apmu_pe_statistic(csrs, PE_STAT_CYCLES);
            break;
        case PE_FENCE:
            break;
        default:
            goto rare;
        }
        x[insn->rd] = result;
next:
        count_retired(csrs, insn);
        cycle += cycles;
        pc += insn->length;
        /* A branch, so that the host need not wait for the length to load */
        if (insn->length == 2) {
            insn += 1;
            barrier();
        } else {
            insn += 2;
        }
        continue;
branch:
        csrs->total[PE_STAT_BRANCHES]++;
        if (!taken) {
            goto next;
        }
        csrs->total[PE_STAT_TAKEN_BRANCHES]++;
        cycles = CYCLES_TAKEN_BRANCH;
jump:
        count_retired(csrs, insn);
        cycle += cycle - fetched == FETCH_LEAD ? CYCLES_JUMP_FETCH_AHEAD :
                                                 cycles;
        fetched = fetch_cycle_after_jump(imm, cycle);
        pc = imm;
        insn = insn_at(s, pc);
    }
rare:
    pe->pc = pc;
    pe->free_cycle = cycle;
    pe->fetch_cycle = fetched;
    return insn;
}

void apmu_pe_run(ApmuState *s, uint64_t end)
{
    ApmuPe *pe = &s->pe;

    /* Before revision c, a PE that waits does not see the stall (E9). */
    if (pe->state == PE_WAITING && s->wiring.revision == APMU_REVISION_C &&
        ARRAY_FIELD_EX32(s->control, STATUS, STALL)) {
        pe->state = PE_RUNNING;
    }
    while (pe->state == PE_RUNNING ||
           (pe->state == PE_WAITING && finish_wait(s, end))) {
        const PeInsn *insn;

        if (ARRAY_FIELD_EX32(s->control, STATUS, STALL)) {
            if (pe->free_cycle < end) {
                trace_apmu_pe_park(pe->free_cycle, pe->pc);
                pe->state = PE_PARKED;
            }
            return;
        }
        insn = run_common(s, MIN(end, INT64_MAX));
        if (!insn) {
            return;
        }
        s->now = MAX(s->now, pe->free_cycle);
        apmu_counters_settle(&s->counters, s->now);
        execute_rare(s, insn);
    }
}

bool apmu_pe_is_busy(const ApmuState *s)
{
    return s->pe.state == PE_RUNNING ||
           (s->pe.state == PE_WAITING && awaited_counters(s));
}

void apmu_pe_start(ApmuState *s)
{
    uint32_t boot = s->control[R_BOOT] & R_BOOT_ADDRESS_MASK;

    trace_apmu_pe_start(s->now, boot);
    apmu_pe_set_mtvec(&s->pe.csrs, boot);
    redirect(&s->pe, boot, s->now + CYCLES_JUMP);
    s->pe.state = PE_RUNNING;
}

void apmu_pe_reset(ApmuState *s)
{
    memset(&s->pe, 0, sizeof(s->pe));
    s->pe.state = PE_PARKED;
    decode_halfwords(s, 0, s->ispm_size / 2);
    apmu_pe_csrs_reset(&s->pe.csrs, s->now);
}
