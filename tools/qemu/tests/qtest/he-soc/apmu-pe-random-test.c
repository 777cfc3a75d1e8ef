/*
 * he-soc APMU: random integer programs, on the PE and on QEMU's own RV32 CPU
 *
 * A program is a chain of blocks that lie in a random order, so that jumps go
 * both ways and still end. Every result is added to a checksum register.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "apmu-fixture.h"
#include "pe-assembler.h"

#define PROGRAMS    250
#define BLOCKS      32
#define BLOCK_SIZE  108
/* The longest step, and the longest way out of a block */
#define STEP_SIZE   16
#define EXIT_SIZE   20

/* Offsets in a program */
#define FIRST_BLOCK 272
#define EPILOGUE    (FIRST_BLOCK + BLOCKS * BLOCK_SIZE)
#define PARKING     (PROGRAM_SIZE - 20)

#define CHECKSUM    31

typedef struct Memory {
    uint32_t registers[32];
    uint32_t done;
    uint32_t words[128];
} Memory;

#define WORDS       (DATA + offsetof(Memory, words))
#define DONE        offsetof(Memory, done)

/* Where an instruction names the register that it writes */
typedef enum Result { IN_11_7, IN_9_7, IN_4_2 } Result;

/* An instruction is @fixed plus any of @random, with a bit of @nonzero set. */
static const struct {
    uint32_t fixed, random, nonzero;
    Result result;
} forms[] = {
    { 0x00000033, 0x01ffff80 },                 /* add ... and */
    { 0x40000033, 0x01ff8f80 },                 /* sub */
    { 0x40005033, 0x01ff8f80 },                 /* sra */
    { 0x02000033, 0x01ffbf80 },                 /* mul ... mulhu */
    { 0x02004033, 0x01ffbf80 },                 /* div ... remu */
    { 0x00000013, 0xffffef80 },                 /* addi, slti, xori, ori */
    { 0x00003013, 0xffffcf80 },                 /* sltiu, andi */
    { 0x00001013, 0x01ffcf80 },                 /* slli, srli */
    { 0x40005013, 0x01ff8f80 },                 /* srai */
    { 0x00000017, 0xffffffa0 },                 /* auipc, lui */
    { 0x0000, 0x1ffc, 0x1fe0, IN_4_2 },         /* c.addi4spn */
    { 0x0001, 0x5ffc },                         /* c.addi, c.li */
    { 0x6001, 0x1ffc, 0x107c },                 /* c.lui */
    { 0x6101, 0x107c, 0x107c },                 /* c.addi16sp */
    { 0x8001, 0x07fc, 0x007c, IN_9_7 },         /* c.srli, c.srai */
    { 0x8801, 0x13fc, 0, IN_9_7 },              /* c.andi */
    { 0x8c01, 0x03fc, 0, IN_9_7 },              /* c.sub ... c.and */
    { 0x0002, 0x0ffc, 0x007c },                 /* c.slli */
    { 0x8002, 0x1ffc, 0x007c },                 /* c.mv, c.add */
};

static GRand *generator;
static QTestState *reference;

static int32_t below(int32_t limit)
{
    return g_rand_int_range(generator, 0, limit);
}

/* Neither x0 nor the checksum */
static unsigned any_register(void)
{
    return 1 + below(CHECKSUM - 1);
}

static uint32_t any_value(void)
{
    static const uint32_t edges[] = { 0, 1, -1, 31, 32, INT32_MAX, INT32_MIN };

    return below(2) ? edges[below(ARRAY_SIZE(edges))] : g_rand_int(generator);
}

static void emit_value(Program *p, unsigned rd, uint32_t value)
{
    EMIT(p, LI(rd, value));
}

static void emit_checked(Program *p, uint32_t insn, unsigned rd)
{
    EMIT(p, insn, ADD(CHECKSUM, CHECKSUM, rd));
}

static void emit_arithmetic(Program *p)
{
    int form = below(ARRAY_SIZE(forms));
    uint32_t insn;
    unsigned rd;

    do {
        insn = forms[form].fixed | (g_rand_int(generator) & forms[form].random);
        rd = forms[form].result == IN_11_7 ? PUT(insn, 11, 7, 0) :
             forms[form].result == IN_9_7 ? 8 + PUT(insn, 9, 7, 0) :
                                            8 + PUT(insn, 4, 2, 0);
    } while (rd == CHECKSUM ||
             (forms[form].nonzero && !(insn & forms[form].nonzero)));
    emit_checked(p, insn, rd);
}

/* At any alignment */
static void emit_access(Program *p)
{
    static const unsigned loads[] = { 0, 1, 2, 4, 5 };
    unsigned base = any_register(), reg = any_register();
    unsigned width = loads[below(ARRAY_SIZE(loads))];
    int offset = below(4096) - 2048;

    emit_value(p, base, WORDS + below(500) - offset);
    emit_checked(p, below(2) ? LOAD(width, reg, offset, base) :
                               STORE(width % 4, reg, offset, base), reg);
}

static void emit_compressed_access(Program *p)
{
    uint32_t bits = g_rand_int(generator) & 0x9ffc;
    unsigned reg = any_register();

    if (below(2)) {             /* c.lw, c.sw */
        emit_value(p, 8 + PUT(bits, 9, 7, 0), WORDS + below(250));
        emit_checked(p, 0x4000 | bits, 8 + PUT(bits, 4, 2, 0));
    } else {                    /* c.lwsp, c.swsp */
        emit_value(p, 2, WORDS + below(250));
        emit_checked(p, 0x4002 | (bits & 0x907c) | reg << 7, reg);
    }
}

static void emit_branch(Program *p, uint32_t target)
{
    static const unsigned conditions[] = { 0, 1, 4, 5, 6, 7 };
    unsigned condition = conditions[below(ARRAY_SIZE(conditions))];
    unsigned rs1 = below(32), rs2 = below(32);
    int offset = target - p->at;

    EMIT(p, abs(offset) < 256 ? C_BRANCH(condition % 2, 8 + rs1 % 8, offset) :
                                BRANCH(condition, rs1, rs2, offset));
}

static void emit_jump(Program *p, uint32_t target)
{
    unsigned rd = below(CHECKSUM), base = any_register();
    int offset = target - p->at, bias = below(4096) - 2048;

    switch (below(4)) {
    case 0:
        /* jalr drops bit 0 of the sum. */
        emit_value(p, base, ISPM + target + below(2) - bias);
        EMIT(p, JALR(rd, bias, base));
        break;
    case 1:
        emit_value(p, base, ISPM + target);
        EMIT(p, C_JUMP_REGISTER(rd % 2, base));
        break;
    case 2:
        if (abs(offset) < 2048) {
            EMIT(p, C_JUMP(rd % 2, offset));
            break;
        }
        /* fall through */
    default:
        EMIT(p, JAL(rd, offset));
    }
}

static void emit_block(Program *p, const uint32_t *starts)
{
    p->at = starts[0];
    while (p->at + STEP_SIZE + EXIT_SIZE <= starts[0] + BLOCK_SIZE) {
        switch (below(8)) {
        case 0:
            emit_access(p);
            break;
        case 1:
            emit_compressed_access(p);
            break;
        case 2:
            emit_value(p, any_register(), any_value());
            break;
        default:
            emit_arithmetic(p);
        }
    }
    emit_branch(p, starts[2]);
    emit_jump(p, starts[1]);
}

static void generate(Program *p, Memory *memory)
{
    uint32_t starts[BLOCKS + 2] = { [BLOCKS] = EPILOGUE, EPILOGUE };

    for (int i = 0; i < BLOCKS; i++) {
        int other = below(i + 1);

        starts[i] = starts[other];
        starts[other] = FIRST_BLOCK + i * BLOCK_SIZE + 2 * below(2);
    }
    for (int reg = 1; reg < 32; reg++) {
        emit_value(p, reg, any_value());
    }
    emit_jump(p, starts[0]);
    for (int i = 0; i < BLOCKS; i++) {
        emit_block(p, &starts[i]);
    }

    p->at = EPILOGUE;
    EMIT(p, ADD(CHECKSUM, CHECKSUM, 1), LUI(1, DATA));
    for (int reg = 0; reg < 32; reg++) {
        EMIT(p, SW(reg, 4 * reg, 1));
    }
    EMIT(p, JAL(0, PARKING - p->at));

    /* The same in every program: report, and start over once done is 0. */
    p->at = PARKING;
    EMIT(p, SW(1, DONE, 1), LW(2, DONE, 1), BNE(2, 0, -4), FENCE_I,
         JAL(0, -(PARKING + 16)));

    for (int i = 0; i < ARRAY_SIZE(memory->words); i++) {
        memory->words[i] = any_value();
    }
}

static void run_on_pe(const Program *p, Memory *memory)
{
    memwrite(ISPM + revision->fetch_skew, p->bytes, PROGRAM_SIZE);
    memwrite(DATA, memory, sizeof(*memory));
    writel(STATUS, 0);
    run_cycles(50000);
    writel(STATUS, 1);
    run_cycles(100);
    memread(DATA, memory, sizeof(*memory));
}

static void run_on_reference(const Program *p, Memory *memory)
{
    gint64 deadline = g_get_monotonic_time() + 60 * G_USEC_PER_SEC;

    qtest_memwrite(reference, ISPM, p->bytes, PROGRAM_SIZE);
    qtest_memwrite(reference, DATA, memory, sizeof(*memory));
    qtest_qmp_assert_success(reference, "{ 'execute': 'cont' }");
    while (!qtest_readl(reference, DATA + DONE)) {
        g_assert_cmpint(g_get_monotonic_time(), <, deadline);
    }
    qtest_qmp_assert_success(reference, "{ 'execute': 'stop' }");
    qtest_memread(reference, DATA, memory, sizeof(*memory));
}

static void test_same_results(void)
{
    reference = qtest_initf("-M none -accel tcg -S -m 272M "
                            "-cpu rv32,resetvec=0x%x", ISPM);
    for (uint32_t seed = 1; seed <= PROGRAMS; seed++) {
        Memory on_pe = {}, expected;
        Program p = {};

        generator = g_rand_new_with_seed(seed);
        generate(&p, &on_pe);
        g_rand_free(generator);

        expected = on_pe;
        run_on_reference(&p, &expected);
        run_on_pe(&p, &on_pe);
        if (memcmp(&on_pe, &expected, sizeof(expected))) {
            g_error("the results of seed %u differ", seed);
        }
    }
    qtest_quit(reference);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    apmu_test_add("pe/same-results-as-qemu", test_same_results);
    return apmu_tests_run();
}
