/*
 * QTest for he-soc's PLIC, and for the order in which a hart takes interrupts
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "../libqtest.h"

#define PRIORITY(source) (0x0c000000 + 4 * (source))
#define PENDING(word) (0x0c001000 + 4 * (word))
#define ENABLE(context, word) (0x0c002000 + 0x80 * (context) + 4 * (word))
#define THRESHOLD(context) (0x0c200000 + 0x1000 * (context))
#define CLAIM(context) (THRESHOLD(context) + 4)

#define MSIP 0x02000000
#define MTIMECMP 0x02004000
#define DRAM 0x80000000

#define COUNT(counter) (0x10407000 + 0x1000 * (counter))
#define INFO(counter) (COUNT(counter) + 8)
#define SOURCE(counter) (156 + (counter))

/* Counters 4 and 5 are the first two sources of enable word 5. */
#define WORD 5
#define FIRST 4
#define SECOND 5

static void set_line(QTestState *qts, unsigned counter, bool high)
{
    qtest_writel(qts, INFO(counter), 1 << 24);
    qtest_writel(qts, COUNT(counter), high << 30);
}

/* The APMU sees time pass at its next access. */
static void settle(QTestState *qts)
{
    qtest_clock_step(qts, 100);
    qtest_readl(qts, COUNT(0));
}

static void drive(QTestState *qts, unsigned counter, bool high)
{
    set_line(qts, counter, high);
    settle(qts);
}

static QTestState *start(const char *args)
{
    QTestState *qts = qtest_initf("-M he-soc %s", args);

    qtest_writel(qts, PRIORITY(SOURCE(FIRST)), 1);
    qtest_writel(qts, PRIORITY(SOURCE(SECOND)), 1);
    qtest_writel(qts, ENABLE(0, WORD), 3);
    return qts;
}

static void test_high_line_pends_again(void)
{
    QTestState *qts = start("");

    drive(qts, FIRST, true);
    g_assert_cmpuint(qtest_readl(qts, CLAIM(0)), ==, SOURCE(FIRST));
    g_assert_cmpuint(qtest_readl(qts, CLAIM(0)), ==, 0);
    qtest_writel(qts, CLAIM(0), SOURCE(FIRST));
    g_assert_cmpuint(qtest_readl(qts, CLAIM(0)), ==, SOURCE(FIRST));

    drive(qts, FIRST, false);
    qtest_writel(qts, CLAIM(0), SOURCE(FIRST));
    g_assert_cmpuint(qtest_readl(qts, CLAIM(0)), ==, 0);
    qtest_quit(qts);
}

static void test_request_outlasts_line(void)
{
    QTestState *qts = start("");

    drive(qts, FIRST, true);
    drive(qts, FIRST, false);
    g_assert_cmpuint(qtest_readl(qts, PENDING(WORD)), ==, 1);
    g_assert_cmpuint(qtest_readl(qts, CLAIM(0)), ==, SOURCE(FIRST));
    g_assert_cmpuint(qtest_readl(qts, PENDING(WORD)), ==, 0);
    qtest_quit(qts);
}

static void test_priorities(void)
{
    QTestState *qts = start("");

    qtest_writel(qts, PRIORITY(SOURCE(SECOND)), 0xfa);
    g_assert_cmpuint(qtest_readl(qts, PRIORITY(SOURCE(SECOND))), ==, 2);
    drive(qts, FIRST, true);
    drive(qts, SECOND, true);

    qtest_writel(qts, THRESHOLD(0), 2);
    g_assert_cmpuint(qtest_readl(qts, CLAIM(0)), ==, 0);
    qtest_writel(qts, THRESHOLD(0), 0);
    g_assert_cmpuint(qtest_readl(qts, CLAIM(1)), ==, 0);
    g_assert_cmpuint(qtest_readl(qts, CLAIM(0)), ==, SOURCE(SECOND));
    g_assert_cmpuint(qtest_readl(qts, CLAIM(0)), ==, SOURCE(FIRST));
    qtest_quit(qts);
}

static void test_s1(void)
{
    QTestState *qts = start("");

    qtest_writel(qts, ENABLE(1, WORD), 2);
    qtest_writel(qts, ENABLE(0, 0), 4);
    g_assert_cmpuint(qtest_readl(qts, ENABLE(0, 0)), ==, 4);
    g_assert_cmpuint(qtest_readl(qts, ENABLE(0, WORD)), ==, 0);
    g_assert_cmpuint(qtest_readl(qts, ENABLE(1, WORD)), ==, 2);

    drive(qts, FIRST, true);
    g_assert_cmpuint(qtest_readl(qts, CLAIM(0)), ==, 0);
    qtest_quit(qts);
}

static void test_external_interrupt_comes_first(void)
{
    static const uint32_t program[] = {
        0x00000297, /* auipc t0, 0 */
        0x02828313, /* addi  t1, t0, 40 */
        0x30531073, /* csrw  mtvec, t1 */
        0x344023f3, /* 1: csrr t2, mip */
        0x00b3d393, /* srli  t2, t2, 11 */
        0xfe038ce3, /* beqz  t2, 1b */
        0xfff00313, /* li    t1, -1 */
        0x30431073, /* csrw  mie, t1 */
        0x30046073, /* csrsi mstatus, 8 */
        0x0000006f, /* j     . */
        0x34202373, /* csrr  t1, mcause */
        0x344023f3, /* csrr  t2, mip */
        0x1072a223, /* sw    t2, 260(t0) */
        0x1062a023, /* sw    t1, 256(t0) */
        0x0000006f, /* j     . */
    };
    QTestState *qts = start("-accel tcg -S");

    for (unsigned i = 0; i < ARRAY_SIZE(program); i++) {
        qtest_writel(qts, DRAM + 4 * i, program[i]);
    }
    qtest_writel(qts, MSIP, 1);
    qtest_writeq(qts, MTIMECMP, 0);
    set_line(qts, FIRST, true);
    qtest_qmp_assert_success(qts, "{ 'execute': 'cont' }");

    while (!qtest_readl(qts, DRAM + 256)) {
        g_usleep(1000);
    }
    /* Software (3), timer (7) and external (11) were all pending. */
    g_assert_cmphex(qtest_readl(qts, DRAM + 260), ==, 0x888);
    g_assert_cmpuint(qtest_readl(qts, DRAM + 256), ==, 11);
    qtest_quit(qts);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    qtest_add_func("/plic/high-line-pends-again", test_high_line_pends_again);
    qtest_add_func("/plic/request-outlasts-line", test_request_outlasts_line);
    qtest_add_func("/plic/priorities", test_priorities);
    qtest_add_func("/plic/s1", test_s1);
    qtest_add_func("/hart/external-interrupt-comes-first",
                   test_external_interrupt_comes_first);
    return g_test_run();
}
