/*
 * he-soc APMU: the processing element
 *
 * The numbered vectors and the cycle costs are results of simulating
 * revision A's RTL.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "apmu-fixture.h"
#include "pe-assembler.h"

enum {
    MSTATUS = 0x300, MISA = 0x301, MTVEC = 0x305, MCOUNTINHIBIT = 0x320,
    MSCRATCH = 0x340, MEPC, MCAUSE, MTVAL, MIP,
    MCYCLE = 0xb00, MINSTRET = 0xb02, MCYCLEH = 0xb80, MHARTID = 0xf14,
    HPM_LOADS = 0xb05, HPM_STORES, HPM_JUMPS, HPM_BRANCHES, HPM_TAKEN,
    HPM_COMPRESSED, HPM_LOADS_HIGH = 0xb85,
};

#define HANDLER (ISPM + 0x800)
#define PEEK    (ISPM + 0x900)
/* Enough cycles for any of these programs */
#define A_WHILE 5000

/* Places @p so that it starts at PC @pc on either revision. */
static void place(const Program *p, uint32_t pc)
{
    memwrite(pc + revision->fetch_skew, p->bytes, ROUND_UP(p->at, 4));
}

#define PLACE(pc, ...) do { \
    Program p_ = {}; \
    EMIT(&p_, __VA_ARGS__, SPIN); \
    place(&p_, pc); \
} while (0)

static void set_stall(bool stall)
{
    writel(STATUS, stall);
    run_cycles(A_WHILE);
}

#define RUN(...) do { \
    PLACE(ISPM, __VA_ARGS__); \
    set_stall(false); \
} while (0)

/* Parks the PE, and restarts it to store a register. Uses x31. */
static uint32_t peek(unsigned reg)
{
    set_stall(true);
    PLACE(PEEK, LUI(31, DATA), SW(reg, 0x7fc, 31));
    writel(DATA + 0x7fc, 0xdeadbeef);
    writel(BOOT, PEEK);
    set_stall(false);
    set_stall(true);
    writel(BOOT, ISPM);
    return readl(DATA + 0x7fc);
}

#define assert_reg(reg, value) g_assert_cmphex(peek(reg), ==, value)

/* The event is lost in one cycle only: sooner, its pending bit survives. */
static void test_vector_27(void)
{
    g_autoptr(GString) results = g_string_new(NULL);

    for (int delay = 0; delay < 16; delay++) {
        uint32_t count;

        reset_apmu();
        writel(SEL(0), SEL_EVENT_1);
        writel(COUNT(0), 5);
        PLACE(ISPM, NOP, NOP, CNT_WR(0, 0, 0));
        writel(STATUS, 0);
        run_cycles(delay);
        present(5, 1, 0, 0);
        run_cycles(A_WHILE);
        count = readl(COUNT(0));
        g_string_append_c(results, count == PENDING ? '<' : count == 0 ? '0' :
                                   count == (PENDING | 1) ? '>' : '?');
    }
    g_assert_true(g_regex_match_simple("^<+0>+$", results->str, 0, 0));
}

static void test_vector_28(void)
{
    writel(COUNT(0), 0xc0000005);
    RUN(0x00078707, ADDI(1, 0, 32), CNT_RD(1, 1, 0));
    assert_reg(14, 0x40000005);
    assert_reg(1, 0);
    assert_word(COUNT(0), 0xc0000005);
}

static void test_vector_29(void)
{
    writel(INFO(0), IRQ_ENABLE);
    RUN(LUI(14, 0xc0000000), 0x00e79007);
    assert_word(COUNT(0), 0x40000000);
    g_assert_true(get_irq(0));
}

static void test_vector_30(void)
{
    writel(COUNT(0), 0x80000003);
    writel(COUNT(1), 0x80000003);
    RUN(ADDI(14, 0, 6), 0x00072887);
    assert_reg(17, 2);
    assert_word(COUNT(1), 3);
    assert_word(COUNT(0), 0x80000003);
}

static void test_vector_31(void)
{
    writel(COUNT(0), 0xc0000000);
    RUN(ADDI(14, 0, 1), 0x02072887, CNT_WFO(18, 14, 0));
    assert_reg(17, 1);
    assert_reg(18, 1);
    assert_word(COUNT(0), 0xc0000000);
}

/* x2 counts starts, and counter 1 becomes 1 after the wait. */
static void start_waiting(void)
{
    RUN(ADDI(2, 2, 1), ADDI(1, 0, 1), CNT_WFP(3, 1, 0), CNT_WR(1, 1, 0));
    assert_word(COUNT(1), 0);
}

static void test_vector_32(void)
{
    start_waiting();
    set_stall(true);
    set_stall(false);
    writel(COUNT(0), 0x80000000);
    run_cycles(A_WHILE);
    assert_word(COUNT(0), 0);
    assert_word(COUNT(1), 1);
    assert_reg(3, 1);
    assert_reg(2, 1);
}

static void test_vector_33(void)
{
    writel(ISPM, 0x00100093);
    writel(ISPM + 4, 0x00000297);
    writel(ISPM + 8, 0x0000006f);
    set_stall(false);
    assert_reg(1, revision->fetch_skew ? 0 : 1);
    assert_reg(5, revision->fetch_skew ? 0x10427000 : 0x10427004);
}

static void test_counter_operands_are_sums(void)
{
    writel(COUNT(7), 77);
    RUN(ADDI(1, 0, 3), ADDI(2, 0, 4), CNT_RD(3, 1, 2), CNT_WR(3, -1, 1),
        CNT_WR(3, 29, 1));
    assert_word(COUNT(2), 77);
    assert_word(COUNT(0), 0);
}

/* The packet shows 2 cycles on, and the wait ends 1 cycle after that. */
static void test_wait_ends_after_packet(void)
{
    writel(SEL(0), SEL_EVENT_1);
    RUN(ADDI(1, 0, 1), CNT_WFP(0, 1, 0), CSRR(2, MCYCLE));
    present(5, 1, 0, 0);
    run_cycles(A_WHILE);
    assert_reg(2, A_WHILE + 3);
    assert_word(COUNT(0), 1);
}

static void test_restart_keeps_state(void)
{
    RUN(ADDI(1, 1, 1), CSRRW(2, MSCRATCH, 1), CSRRW(3, MTVEC, 0));
    set_stall(true);
    writel(BOOT, ISPM + 0xfc);
    set_stall(false);
    assert_reg(1, 2);
    assert_reg(2, 1);
    assert_reg(3, ISPM | 1);
}

static void test_registers_and_window(void)
{
    RUN(LUI(1, STATUS), ADDI(2, 0, 0x15), SW(2, 8, 1), SB(2, 9, 1),
        LW(3, 4, 1), LUI(1, WINDOW), SW(3, 0x10, 1), LW(4, 0x10, 1));
    assert_word(SPARE, 0x1515);
    assert_word(WINDOW + 0x10, ISPM);
    assert_reg(4, ISPM);
}

static void test_load_shows_pending(void)
{
    writel(COUNT(30), PENDING | 1);
    writel(COUNT(31), 2);
    RUN(LUI(1, COUNT(30)), LW(2, 0, 1), LUI(1, COUNT(31)), LW(3, 0, 1));
    assert_reg(2, PENDING | 1);
    assert_reg(3, 2);
}

static void test_stalls_itself(void)
{
    RUN(LUI(1, STATUS), ADDI(2, 0, 1), SW(2, 0, 1), ADDI(3, 0, 1));
    assert_word(STATUS, 1);
    assert_reg(3, 0);
}

static void test_csr_reset_values(void)
{
    RUN(CSRR(1, MISA), CSRR(2, MHARTID), CSRR(3, MSTATUS), CSRR(4, MTVEC),
        ADDI(5, 0, -1), CSRW(MIP, 5), CSRR(5, MIP));
    assert_reg(1, 0x40101104);
    assert_reg(2, 1);
    assert_reg(3, 0x80);
    assert_reg(4, ISPM | 1);
    assert_reg(5, 0);
}

static void test_csr_operations(void)
{
    RUN(ADDI(1, 0, 0x30), CSRW(MSCRATCH, 1), ADDI(1, 0, 0xf),
        CSRRS(2, MSCRATCH, 1), CSRRCI(3, MSCRATCH, 0x11), CSRR(4, MSCRATCH));
    assert_reg(2, 0x30);
    assert_reg(3, 0x3f);
    assert_reg(4, 0x2e);
}

static void test_mcycle_runs_during_stall(void)
{
    RUN(ADD(1, 2, 0), CSRR(2, MCYCLE), SUB(3, 2, 1));
    set_stall(true);
    set_stall(false);
    assert_reg(3, 2 * A_WHILE);
}

static void test_counter_csr_widths(void)
{
    RUN(ADDI(1, 0, 7), CSRW(MCYCLEH, 1), ADDI(1, 0, -20), CSRW(MCYCLE, 1),
        DIV(0, 1, 1), CSRR(2, MCYCLEH),
        CSRW(HPM_LOADS_HIGH, 1), CSRR(3, HPM_LOADS_HIGH));
    assert_reg(2, 8);
    assert_reg(3, 0xec);
}

static void test_performance_counters(void)
{
    RUN(LUI(1, DATA), SW(0, 0, 1), LW(0, 0, 1), LW(0, 0, 1), JAL(0, 4),
        BEQ(0, 0, 4), BNE(0, 0, 4), BNE(0, 0, 4), C_NOP, C_NOP, C_NOP, C_NOP,
        CSRR(2, MINSTRET), ADDI(1, 0, 1 << 6), CSRW(MCOUNTINHIBIT, 1),
        LUI(1, DATA), SW(0, 0, 1),
        CSRR(3, HPM_LOADS), CSRR(4, HPM_STORES), CSRR(5, HPM_JUMPS),
        CSRR(6, HPM_BRANCHES), CSRR(7, HPM_TAKEN), CSRR(8, HPM_COMPRESSED));
    assert_reg(2, 12);
    assert_reg(3, 2);
    assert_reg(4, 1);
    assert_reg(5, 1);
    assert_reg(6, 3);
    assert_reg(7, 1);
    assert_reg(8, 4);
}

/* Runs a program from PC AFTER_CATCH, with traps going to HANDLER. */
#define RUN_CAUGHT(...) RUN(LI(1, HANDLER + 0x44), CSRW(MTVEC, 1), __VA_ARGS__)
#define AFTER_CATCH     (ISPM + 12)

static void place_handler(void)
{
    PLACE(HANDLER, NOP, CSRR(20, MCAUSE), CSRR(21, MEPC), CSRR(22, MTVAL));
}

typedef struct Trap {
    const char *name;
    uint32_t insn, cause;
} Trap;

static const Trap traps[] = {
    { "ebreak", EBREAK, 3 },
    { "c.ebreak", 0x9002, 3 },
    { "ecall", ECALL, 11 },
    { "zero", 0, 2 },
    { "atomic", 0x0000202f, 2 },
    { "floating-point", 0x00000053, 2 },
    { "bit-manipulation", R_TYPE(0x33, 7, 0x20, 1, 1, 1), 2 },
    { "64-bit-load", LOAD(3, 1, 0, 1), 2 },
    { "counter-funct3", R_TYPE(0x07, 3, 0, 0, 0, 0), 2 },
    { "cycle", CSRR(1, 0xc00), 2 },
    { "time", CSRR(1, 0xc01), 2 },
    { "instret", CSRR(1, 0xc02), 2 },
    { "mvendorid", CSRR(1, 0xf11), 2 },
    { "write-mhartid", CSRW(MHARTID, 1), 2 },
};

static const Trap traps_of_c[] = {
    { "trap/read-funct7", R_TYPE(0x07, 0, 2, 1, 0, 0), 2 },
    { "trap/wait-funct7", R_TYPE(0x07, 2, 2, 1, 0, 0), 2 },
};

/* With E17: the handler's address loses its low 8 bits. */
static void test_trap(const void *data)
{
    const Trap *trap = data;

    place_handler();
    RUN_CAUGHT(trap->insn);
    assert_reg(20, trap->cause);
    assert_reg(21, AFTER_CATCH);
    assert_reg(22, trap->cause == 2 ? trap->insn : 0);
}

/* With E8, revision A's last word is out of reach. */
static void test_fetch_past_ispm(void)
{
    uint32_t end = revision->dspm - revision->fetch_skew;

    place_handler();
    writel(revision->dspm - 4, NOP);
    RUN_CAUGHT(LI(1, end - 4), JALR(0, 0, 1));
    assert_reg(20, 1);
    assert_reg(21, end);
}

static void test_user_mode(void)
{
    static const Trap in_user_mode[] = {
        { "ecall", ECALL, 8 }, { "csr", CSRR(1, MCYCLE), 2 },
        { "mret", MRET, 2 },
    };

    for (int i = 0; i < ARRAY_SIZE(in_user_mode); i++) {
        reset_apmu();
        place_handler();
        RUN_CAUGHT(LI(1, AFTER_CATCH + 20), CSRW(MEPC, 1), MRET, SPIN,
                   in_user_mode[i].insn);
        assert_reg(20, in_user_mode[i].cause);
        assert_reg(21, AFTER_CATCH + 20);
    }
}

static void test_trap_looks_like_restart(void)
{
    RUN(ADDI(1, 1, 1), ADDI(2, 0, 3), BEQ(1, 2, 8), EBREAK);
    assert_reg(1, 3);
}

typedef struct Cost {
    const char *name;
    unsigned cycles;
    uint64_t insns[2];
    bool off_boundary;
} Cost;

/* x1 points at the DSPM, x2 at a register, x9 at COUNT; x3 is 1, x8 is 0. */
static const Cost costs[] = {
    { "alu", 2, { ADD(4, 3, 3) } },
    { "compressed-alu", 1, { C_NOP } },
    { "csr", 2, { CSRR(4, MSCRATCH) } },
    { "untaken-branch", 2, { BNE(0, 0, 4) } },
    { "load", 2, { LW(4, 0, 1) } },
    { "store", 2, { SW(4, 0, 1) } },
    { "misaligned-load", 4, { LW(4, 1, 1) } },
    { "misaligned-store", 3, { SW(4, 1, 1) } },
    { "cnt.rd", 2, { CNT_RD(4, 0, 0) } },
    { "cnt.wr", 2, { CNT_WR(4, 1, 0) } },
    { "cnt.wfo", 2, { CNT_WFO(4, 3, 0) } },
    { "jal", 4, { JAL(0, 4) } },
    { "compressed-jump", 4, { C_JUMP(0, 2) } },
    { "auipc-and-jalr", 2 + 4, { AUIPC(4), JALR(0, 8, 4) } },
    { "taken-branch", 6, { BEQ(0, 0, 4) } },
    { "compressed-branch", 6, { C_BRANCH(0, 8, 2) } },
    { "jal-off-boundary", 4 + 2, { JAL(0, 4) }, true },
    { "branch-off-boundary", 6 + 2, { BEQ(0, 0, 4) }, true },
    { "divide-and-jal", 37 + 5, { DIV(4, 3, 3), JAL(0, 4) } },
    { "divide-and-branch", 37 + 5, { DIV(4, 3, 3), BEQ(0, 0, 4) } },
    { "mul", 3, { MUL(4, 3, 3) } },
    { "mul-and-add", 4, { MUL(4, 3, 3), ADD(4, 3, 3) } },
    { "mulh", 4, { MULH(4, 3, 3) } },
    { "divide", 37, { DIV(4, 3, 3) } },
    { "remainder", 37, { REM(4, 3, 3) } },
    { "divide-by-zero", 2, { DIV(4, 3, 0) } },
    { "register-load", 3, { LW(4, 8, 2) } },
    { "count-load", 3, { LW(4, 0, 9) } },
    { "register-store", 4, { SW(4, 8, 2) } },
};

static uint32_t time_run(const Cost *cost, int repeats)
{
    Program p = {};

    EMIT(&p, LUI(1, DATA), LUI(2, STATUS), LUI(9, COUNT(0)), ADDI(3, 0, 1));
    if (cost->off_boundary) {
        EMIT(&p, C_NOP);
    }
    EMIT(&p, CSRR(5, MCYCLE));
    for (int i = 0; i < repeats; i++) {
        emit_list(&p, cost->insns, cost->insns[1] ? 2 : 1);
    }
    EMIT(&p, CSRR(6, MCYCLE), SUB(6, 6, 5), SPIN);
    place(&p, ISPM);
    set_stall(false);
    return peek(6);
}

static void test_cost(const void *data)
{
    const Cost *cost = data;
    uint32_t shorter;

    writel(COUNT(0), OVERFLOW);
    shorter = time_run(cost, 32);
    g_assert_cmpuint(time_run(cost, 64) - shorter, ==, 32 * cost->cycles);
}

/* However the machine slices time, the PE does the same in the same cycles. */
static void test_slicing_changes_nothing(void)
{
    uint32_t results[2];

    for (int sliced = 0; sliced < 2; sliced++) {
        reset_apmu();
        PLACE(ISPM, LUI(1, STATUS), ADDI(2, 0, 9), C_NOP,
              LW(3, 0, 1), DIV(3, 2, 2), CSRR(3, MCYCLE), ADD(4, 4, 3),
              ADDI(2, 2, -1), BNE(2, 0, -20));
        writel(STATUS, 0);
        for (int i = 0; i < (sliced ? 600 : 1); i++) {
            run_cycles(sliced ? 1 : 600);
        }
        results[sliced] = peek(4);
    }
    g_assert_cmpuint(results[0], >, 37 * (1 + 2 + 3 + 4 + 5 + 6 + 7 + 8 + 9));
    g_assert_cmpuint(results[1], ==, results[0]);
}

static void test_e9_stall_after_wait(void)
{
    start_waiting();
    set_stall(true);
    writel(COUNT(0), PENDING);
    run_cycles(A_WHILE);
    assert_word(COUNT(1), 0);
    set_stall(false);
    writel(COUNT(0), PENDING);
    run_cycles(A_WHILE);
    assert_reg(2, 2);
}

static void test_e9_stall_within_divide(void)
{
    PLACE(ISPM, ADDI(1, 1, 1), DIV(2, 1, 1));
    writel(STATUS, 0);
    run_cycles(12);
    writel(STATUS, 1);
    run_cycles(20);
    set_stall(false);
    assert_reg(1, 1);
}

/* The guest error came, and not even a restart gets the PE going again. */
static void assert_hung(const char *error)
{
    expect_guest_error(error);
    assert_reg(0, 0xdeadbeef);
}

typedef struct Hang {
    const char *name;
    uint32_t x1, insn;
} Hang;

static const Hang hangs[] = {
    { "load-from-dram", 0x80000000, LW(2, 0, 1) },
    { "store-to-dram", 0x80000000, SW(2, 0, 1) },
    { "load-from-ispm", ISPM, LW(2, 0, 1) },
    { "load-past-window", WINDOW + 0x100, LW(2, 0, 1) },
    { "wfi", 0, WFI },
    { "empty-mask", 0, CNT_WFP(2, 1, 0) },
    { "funct7", 1, R_TYPE(0x07, 2, 2, 2, 1, 0) },
};

static void test_e10(const void *data)
{
    const Hang *hang = data;

    RUN(LI(1, hang->x1), hang->insn);
    assert_hung("E10");
}

static void test_handler_opens_with_load(void)
{
    PLACE(HANDLER, CNT_RD(1, 0, 0));
    RUN_CAUGHT(R_TYPE(0x07, 3, 0, 0, 0, 0));
    assert_hung("opens with a load");
}

static void test_e12_write_while_running(void)
{
    RUN(NOP);
    readl(DATA);
    writel(DATA, 1);
    if (revision->bus_errata) {
        expect_guest_error("E12");
    }
    writel(HANDLER, NOP);
    if (revision->bus_errata) {
        expect_guest_error("E12");
    }
    assert_word(DATA, 1);
}

static void test_e12_write_while_waiting(void)
{
    RUN(ADDI(1, 0, 1), LUI(2, DATA), CNT_WFP(0, 1, 0), LW(3, 0, 2), NOP);
    writel(DATA, 5);
    writel(ISPM + revision->fetch_skew + 16, ADDI(3, 3, 1));
    writel(COUNT(0), PENDING);
    run_cycles(A_WHILE);
    assert_reg(3, 6);
}

static void store_after(uint32_t target, uint32_t first, uint32_t second)
{
    RUN(LUI(1, DATA), LUI(2, target), ADDI(3, 0, 8), LW(0, 0, 2), first, second,
        SW(3, 0x18, 2));
}

static void test_e13_register(void)
{
    store_after(STATUS, LW(0, 0, 1), NOP);
    if (!revision->bus_errata) {
        assert_word(SPARE, 8);
        return;
    }
    expect_guest_error("E13: store");
    writel(SPARE, 1);
    expect_guest_error("E13: register write");
    assert_word(SPARE, 0);
}

static void test_e13_window_after_addi(void)
{
    store_after(WINDOW, ADDI(4, 1, 4), NOP);
    if (revision->bus_errata) {
        assert_hung("E13: store");
    } else {
        assert_word(WINDOW + 0x18, 8);
    }
}

static void test_e13_workaround(void)
{
    store_after(STATUS, LW(0, 0, 1), LW(0, 0, 2));
    assert_word(SPARE, 8);
}

static void test_e14_failed_store(void)
{
    place_handler();
    RUN_CAUGHT(LUI(1, TIMER), SW(1, 0, 1), ADDI(2, 0, 1));
    expect_guest_error("SLVERR");
    assert_reg(2, 1);
    assert_reg(20, 0);
}

#define ADD_TABLE(group, test, table) \
    for (int i = 0; i < ARRAY_SIZE(table); i++) { \
        g_autofree char *name = g_strconcat(group, table[i].name, NULL); \
        apmu_test_add_data(name, test, &table[i]); \
    }

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    apmu_test_add("vector/27", test_vector_27);
    apmu_test_add("vector/28", test_vector_28);
    apmu_test_add("vector/29", test_vector_29);
    apmu_test_add("vector/30", test_vector_30);
    apmu_test_add("vector/31", test_vector_31);
    apmu_test_add("vector/32", test_vector_32);
    apmu_test_add("vector/33", test_vector_33);
    apmu_test_add("pe/counter-operands-are-sums",
                  test_counter_operands_are_sums);
    apmu_test_add("pe/wait-ends-after-packet", test_wait_ends_after_packet);
    apmu_test_add("pe/restart-keeps-state", test_restart_keeps_state);
    apmu_test_add("pe/registers-and-window", test_registers_and_window);
    apmu_test_add("pe/load-shows-pending", test_load_shows_pending);
    apmu_test_add("pe/stalls-itself", test_stalls_itself);
    apmu_test_add("pe/slicing-changes-nothing", test_slicing_changes_nothing);
    apmu_test_add("csr/reset-values", test_csr_reset_values);
    apmu_test_add("csr/operations", test_csr_operations);
    apmu_test_add("csr/mcycle-runs-during-stall",
                  test_mcycle_runs_during_stall);
    apmu_test_add("csr/counter-widths", test_counter_csr_widths);
    apmu_test_add("csr/performance-counters", test_performance_counters);
    ADD_TABLE("trap/", test_trap, traps);
    for (int i = 0; i < ARRAY_SIZE(traps_of_c); i++) {
        apmu_test_add_for_c(traps_of_c[i].name, test_trap, &traps_of_c[i]);
    }
    apmu_test_add("trap/fetch-past-ispm", test_fetch_past_ispm);
    apmu_test_add("trap/user-mode", test_user_mode);
    apmu_test_add("trap/looks-like-restart", test_trap_looks_like_restart);
    apmu_test_add("trap/handler-opens-with-load", test_handler_opens_with_load);
    ADD_TABLE("cost/", test_cost, costs);
    apmu_test_add("errata/e9-stall-after-wait", test_e9_stall_after_wait);
    apmu_test_add("errata/e9-stall-within-divide", test_e9_stall_within_divide);
    ADD_TABLE("errata/e10-", test_e10, hangs);
    apmu_test_add("errata/e12-write-while-running",
                  test_e12_write_while_running);
    apmu_test_add("errata/e12-write-while-waiting",
                  test_e12_write_while_waiting);
    apmu_test_add("errata/e13-register", test_e13_register);
    apmu_test_add("errata/e13-window-after-addi", test_e13_window_after_addi);
    apmu_test_add("errata/e13-workaround", test_e13_workaround);
    apmu_test_add("errata/e14-failed-store", test_e14_failed_store);
    return apmu_tests_run();
}
