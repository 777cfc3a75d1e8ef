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
    if (insn.length > left) {
        insn.op = PE_FETCH_FAULT;
    }
    insn.fetch_cycles = pc % 4 && insn.length == 2 ? 0 : CYCLES_FETCH;
    return insn;
}

static inline const PeInsn *insn_at(ApmuState *s, uint32_t pc)
{
    static const PeInsn outside = { .op = PE_FETCH_FAULT };
    uint32_t offset = pc - s->ispm_base;
    PeInsn *insn;

    if (unlikely(offset >= s->ispm_size)) {
        return &outside;
    }
    insn = &s->pe.code[offset / 2];
    if (unlikely(insn->op == PE_UNDECODED)) {
        *insn = decode_at(s, pc);
    }
    return insn;
}

void apmu_pe_ispm_written(ApmuState *s, uint32_t offset)
{
    /* An instruction that starts just before the word reaches into it. */
    int first = ((int)offset - (int)fetch_skew(s)) / 2 - 1;

    for (int i = MAX(first, 0); i < first + 3; i++) {
        s->pe.code[i].op = PE_UNDECODED;
    }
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

static uint32_t awaited_counters(const ApmuState *s)
{
    return s->pe.wait_mask & (s->pe.wait.op == PE_CNT_WFP ?
                              s->counters.pending : s->counters.overflow);
}

/* Returns false if the wait lasts until @end. Stall is not looked at (E9). */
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
    PeTarget target = apmu_pe_target(s, sum);

    if (target != PE_TARGET_NONE) {
        s->pe.last_target = target;
    }
    return sum;
}

/* NULL unless @address is a naturally aligned place in the DSPM. */
static inline void *plain_dspm(ApmuState *s, uint32_t address, unsigned size,
                               PeStatistic kind)
{
    uint32_t offset = address - s->dspm_base;

    if (unlikely(offset >= APMU_DSPM_SIZE || offset % size)) {
        return NULL;
    }
    s->pe.last_target = PE_TARGET_DSPM;
    count_access(&s->pe.csrs, kind, CYCLES_DSPM);
    return &s->dspm[offset];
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

/* The macros below are the cases of run_common()'s switch. */
#define ALU(result) \
    x[insn->rd] = (result); \
    break

#define BRANCH(condition) \
    csrs->total[PE_STAT_BRANCHES]++; \
    if (condition) { \
        csrs->total[PE_STAT_TAKEN_BRANCHES]++; \
        cycles = CYCLES_TAKEN_BRANCH; \
        next = imm; \
        goto jump; \
    } \
    break

#define JUMP(target) \
    csrs->total[PE_STAT_JUMPS]++; \
    x[insn->rd] = next; \
    cycles = CYCLES_JUMP; \
    next = (target); \
    goto jump

#define ACCESS(size, kind, statement) \
    data = plain_dspm(s, a + imm, size, kind); \
    if (!data) { \
        goto rare; \
    } \
    statement; \
    cycles = CYCLES_DSPM; \
    break

#define LOAD(size, load)   ACCESS(size, PE_STAT_LOADS, x[insn->rd] = load(data))
#define STORE(size, store) ACCESS(size, PE_STAT_STORES, store(data, b))

/*
 * The hot loop. Returns NULL once the next instruction would start at or
 * after @end, or an instruction for execute_rare() that starts in free_cycle.
 */
static const PeInsn *run_common(ApmuState *s, int64_t end)
{
    ApmuCounters *bank = &s->counters;
    ApmuPe *pe = &s->pe;
    PeCsrs *csrs = &pe->csrs;
    int64_t cycle = pe->free_cycle, fetched = pe->fetch_cycle;
    uint32_t *x = pe->x, pc = pe->pc;
    const PeInsn *insn;

    for (;;) {
        uint32_t a, b, imm, next;
        unsigned cycles = CYCLES_ALU;
        int64_t arrival;
        void *data;

        insn = insn_at(s, pc);
        arrival = MAX(fetched + insn->fetch_cycles, cycle - FETCH_LEAD);
        if (MAX(cycle, arrival) >= end) {
            insn = NULL;
            break;
        }
        csrs->total[PE_STAT_FETCH_WAITS] += MAX(cycle, arrival) - cycle;
        cycle = MAX(cycle, arrival);
        fetched = arrival;

        a = x[insn->rs1];
        b = x[insn->rs2];
        imm = insn->imm;
        next = pc + insn->length;

        switch (insn->op) {
        case PE_LI:
            ALU(note_sum(s, imm));
        case PE_ADDI:
            ALU(note_sum(s, a + imm));
        case PE_SLTI:
            ALU((int32_t)a < (int32_t)imm);
        case PE_SLTIU:
            ALU(a < imm);
        case PE_XORI:
            ALU(a ^ imm);
        case PE_ORI:
            ALU(a | imm);
        case PE_ANDI:
            ALU(a & imm);
        case PE_SLLI:
            ALU(a << imm % 32);
        case PE_SRLI:
            ALU(a >> imm % 32);
        case PE_SRAI:
            ALU((int32_t)a >> imm % 32);
        case PE_ADD:
            ALU(note_sum(s, a + b));
        case PE_SUB:
            ALU(note_sum(s, a - b));
        case PE_SLT:
            ALU((int32_t)a < (int32_t)b);
        case PE_SLTU:
            ALU(a < b);
        case PE_XOR:
            ALU(a ^ b);
        case PE_OR:
            ALU(a | b);
        case PE_AND:
            ALU(a & b);
        case PE_SLL:
            ALU(a << b % 32);
        case PE_SRL:
            ALU(a >> b % 32);
        case PE_SRA:
            ALU((int32_t)a >> b % 32);
        case PE_MUL:
            cycles = CYCLES_MUL;
            csrs->total[PE_STAT_MULTIPLY_WAITS] += cycles - 1;
            ALU(a * b);
        case PE_MULH ... PE_MULHU:
            cycles = CYCLES_MULH;
            csrs->total[PE_STAT_MULTIPLY_WAITS] += cycles - 1;
            ALU(multiply_high(insn->op, a, b));
        case PE_DIV ... PE_REMU:
            cycles = b ? CYCLES_DIV : CYCLES_DIV_BY_ZERO;
            csrs->total[PE_STAT_DIVIDE_WAITS] += cycles - 1;
            ALU(divide(insn->op, a, b));
        case PE_JAL:
            JUMP(imm);
        case PE_JALR:
            JUMP((a + imm) & ~1);
        case PE_BEQ:
            BRANCH(a == b);
        case PE_BNE:
            BRANCH(a != b);
        case PE_BLT:
            BRANCH((int32_t)a < (int32_t)b);
        case PE_BGE:
            BRANCH((int32_t)a >= (int32_t)b);
        case PE_BLTU:
            BRANCH(a < b);
        case PE_BGEU:
            BRANCH(a >= b);
        case PE_LB:
            LOAD(1, ldsb_p);
        case PE_LH:
            LOAD(2, ldsw_le_p);
        case PE_LW:
            LOAD(4, ldl_le_p);
        case PE_LBU:
            LOAD(1, ldub_p);
        case PE_LHU:
            LOAD(2, lduw_le_p);
        case PE_SB:
            STORE(1, stb_p);
        case PE_SH:
            STORE(2, stw_le_p);
        case PE_SW:
            STORE(4, stl_le_p);
        case PE_CNT_RD:
            apmu_counters_settle(bank, cycle);
            cycles = CYCLES_COUNTER;
            ALU(a + b < APMU_NUM_COUNTERS ? bank->counter[a + b].value : 0);
        case PE_CNT_WR:
            apmu_counters_settle(bank, cycle);
            if (a + imm < APMU_NUM_COUNTERS) {
                apmu_counter_pe_write(bank, a + imm, b, cycle);
            }
            cycles = CYCLES_COUNTER;
            break;
        case PE_READ_MCYCLE:
            if (unlikely(csrs->user_mode)) {
                goto rare;
            }
            csrs->total[PE_STAT_CYCLES] = cycle;
            ALU(apmu_pe_statistic(csrs, PE_STAT_CYCLES));
        case PE_FENCE:
            break;
        default:
            goto rare;
        }
        count_retired(csrs, insn);
        cycle += cycles;
        pc = next;
        continue;
jump:
        count_retired(csrs, insn);
        cycle += cycle - fetched == FETCH_LEAD ? CYCLES_JUMP_FETCH_AHEAD :
                                                 cycles;
        fetched = fetch_cycle_after_jump(next, cycle);
        pc = next;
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
    apmu_pe_csrs_reset(&s->pe.csrs, s->now);
}
