/*
 * he-soc APMU: the counters, the timer and the host's port
 *
 * The numbered vectors are results of simulating revision A's RTL.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "apmu-fixture.h"

/* Enough for a packet to show in COUNT and on the interrupt line */
#define SETTLE 4
#define ADD_INFO 0x8001e0

typedef struct Packet {
    unsigned port, event, source;
    uint32_t info;
} Packet;

#define PORT(n)     { n, 1, 0, 0 }
#define EVENT(n)    { 5, n, 0, 0 }
#define SOURCE(n)   { 5, 1, n, 0 }
#define VALUE(n)    { 5, 1, 0, n }
#define ALL_PORTS   { PORT(1), PORT(2), PORT(3), PORT(4), PORT(5), PORT(6), \
                      PORT(7), PORT(8), PORT(9) }

typedef struct Vector {
    int number;
    uint32_t sel, info, before, after;
    Packet packets[10];
    bool one_cycle;
} Vector;

static const Vector vectors[] = {
    { 1, 0, 0, 0, 0, { PORT(5) } },
    { 2, 0x0f, 0, 0, 0, { EVENT(0) } },
    { 3, 0x1f, 0, 0, 0x80000009, ALL_PORTS, true },
    { 4, 0x5f001f, 0, 0, 0x80000001, { PORT(4), PORT(5) } },
    { 5, 0x0f001f, 0, 0, 0, ALL_PORTS },
    { 6, 0x22, 0, 0, 0x80000003, { EVENT(2), EVENT(3), EVENT(4), EVENT(6) } },
    { 7, 0x10, 0, 0, 0, { PORT(5) } },
    { 8, 0x2e1f, 0, 0, 0x80000002,
      { SOURCE(1), SOURCE(2), SOURCE(3), SOURCE(4) } },
    { 9, 0x1f, 0x8001e0, 0, 0x80000069, { VALUE(0x10064), VALUE(5) } },
    { 10, 0x1f, 0x8001e0, 0, 0x80000014,
      { { 5, 1, 0, 10 }, { 7, 1, 0, 20 } }, true },
    { 11, 0x1f, 0x808e10, 0, 0x80000001, { VALUE(0x10000), VALUE(0xffff) } },
    { 12, 0x1f, 0x8005e0, 0x10, 0x10, { VALUE(8), VALUE(0x10) } },
    { 13, 0x1f, 0x8009e0, 0x10, 0x80000020, { VALUE(8), VALUE(0x20) } },
    { 14, 0x1f, 0x82ac60, 0, 0x80000001, { VALUE(5), VALUE(6) } },
    { 15, 0x1f, 0xaac460, 0, 0x80000005, { VALUE(5), VALUE(6) } },
    { 16, 0x1f, 0xa12860, 0, 0x80000002,
      { VALUE(1), VALUE(2), VALUE(4), VALUE(5) } },
    { 17, 0x1f, 0x800064, 0, 0x80000000, { VALUE(0x1ffff) } },
    { 18, 0x1f, 0x800044, 0, 0x80001fff, { VALUE(0x1ffff) } },
    { 19, 0x1f, 0x804de0, 0, 0, { VALUE(7) } },
};

static uint32_t apply(const Vector *v)
{
    writel(SEL(0), v->sel);
    writel(INFO(0), v->info);
    writel(COUNT(0), v->before);
    run_cycles(SETTLE);
    for (const Packet *p = v->packets; p->port; p++) {
        present(p->port, p->event, p->source, p->info);
        run_cycles(!v->one_cycle);
    }
    run_cycles(SETTLE);
    return readl(COUNT(0));
}

static void test_vector(const void *data)
{
    const Vector *v = data;

    g_assert_cmphex(apply(v), ==, v->after);
}

static void test_simulated_packets(void)
{
    const char *path = g_test_get_filename(G_TEST_DIST, "counter-vectors.csv",
                                           NULL);
    g_autofree char *text = NULL;
    g_auto(GStrv) lines = NULL;
    int count = 0;

    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++) {
        Vector v = {};
        Packet *p = v.packets;
        uint32_t result;

        if (sscanf(*line, "%x,%x,%x,%x,%x,%x,%x,%x", &v.sel, &v.info, &v.before,
                   &p->port, &p->event, &p->source, &p->info, &v.after) != 8) {
            continue;
        }
        result = apply(&v);
        if (result != v.after) {
            g_error("%s gave %08x", *line, result);
        }
        count++;
    }
    g_assert_cmpint(count, ==, 1500);
}

static uint32_t count_one_from(uint32_t count)
{
    return apply(&(Vector) {
        .sel = SEL_EVENT_1, .info = IRQ_ENABLE, .before = count,
        .packets = { PORT(5) },
    });
}

static bool line_after_write(uint32_t address, uint32_t value)
{
    writel(address, value);
    run_cycles(SETTLE);
    return get_irq(0);
}

static void test_vector_20(void)
{
    g_assert_false(get_irq(0));
    g_assert_cmphex(count_one_from(0x3fffffff), ==, 0xc0000000);
    g_assert_true(get_irq(0));
}

static void test_vector_21(void)
{
    test_vector_20();
    g_assert_true(line_after_write(INFO(0), 0));
    g_assert_true(line_after_write(COUNT(0), 0));
    assert_word(COUNT(0), 0);
    g_assert_false(line_after_write(INFO(0), IRQ_ENABLE));
}

static void test_vector_22(void)
{
    writel(INFO(0), IRQ_ENABLE);
    g_assert_true(line_after_write(COUNT(0), 0x7fffffff));
    g_assert_cmphex(count_one_from(0x7fffffff), ==, 0x80000000);
    g_assert_false(get_irq(0));
}

static void test_vector_23(void)
{
    writel(SEL(0), SEL_EVENT_1);
    writel(BUDGET(0), 0x3ffffff0);
    writel(PERIOD, 100);
    run_cycles(99);
    assert_word(COUNT(0), 0);
    assert_word(TIMER, 99);
    run_cycles(1);
    assert_word(COUNT(0), 0xbffffff0);
    for (int n = 1; n < 32; n++) {
        assert_word(COUNT(n), 0x80000000);
    }
    assert_word(TIMER, 0);
}

static void test_vector_24(void)
{
    writel(PERIOD, 1000);
    run_cycles(500);
    assert_word(TIMER, 500);
    writel(PERIOD, 100);
    run_cycles(1);
    assert_word(COUNT(0), 0x80000000);
    assert_word(TIMER, 0);
    run_cycles(7);
    assert_word(TIMER, 7);
}

static void test_vector_25(void)
{
    writel(SEL(0), SEL_EVENT_1);
    writel(TIMER, 5);
    expect_guest_error("SLVERR");
    assert_word(TIMER, 0);
    assert_word(TIMER + 0x2ff4, 0x1f);
}

static void test_vector_26(void)
{
    writel(SEL(0), SEL_EVENT_1);
    present(5, 1, 0, 0);
    run_cycles(1);
    writel(COUNT(0), 0x10);
    run_cycles(2);
    assert_word(COUNT(0), 0x10);
}

static void test_reset_values(void)
{
    for (int word = 0; word < 4; word++) {
        assert_word(TIMER + 4 * word, 0);
        assert_word(COUNT(31) + 4 * word, 0);
    }
    assert_word(STATUS, 1);
    assert_word(BOOT, ISPM);
    assert_word(SPARE, 0);
    assert_word(SPARE + 4, 0);
}

static void test_every_bit_is_stored(void)
{
    static const uint32_t registers[] = {
        PERIOD, PERIOD + 4, STATUS, BOOT, SPARE, SPARE + 4,
        COUNT(7), SEL(7), INFO(7), BUDGET(7),
    };

    for (int i = 0; i < ARRAY_SIZE(registers); i++) {
        writel(registers[i], 0xffffffff);
        assert_word(registers[i], 0xffffffff);
        writeb(registers[i] + 1, 0x12);
        writew(registers[i] + 2, 0x3456);
        assert_word(registers[i], 0x345612ff);
        assert_word(registers[i] + 0xff0, 0x345612ff);
        g_assert_cmphex(readb(registers[i] + 3), ==, 0x34);
    }
}

static void test_packet_delay(void)
{
    writel(SEL(0), SEL_EVENT_1);
    writel(SEL(1), SEL_EVENT_1);
    writel(INFO(1), ADD_INFO);
    present(5, 1, 0, 9);
    for (int cycle = 0; cycle <= 3; cycle++) {
        assert_word(COUNT(0), cycle >= 2 ? PENDING | 1 : 0);
        assert_word(COUNT(1), cycle >= 3 ? PENDING | 9 : 0);
        run_cycles(1);
    }
}

static void test_accepted_packet_outlives_sel(void)
{
    writel(SEL(0), SEL_EVENT_1);
    present(5, 1, 0, 0);
    run_cycles(1);
    writel(SEL(0), 0);
    present(5, 1, 0, 0);
    run_cycles(SETTLE);
    assert_word(COUNT(0), PENDING | 1);
}

static void test_each_counter_has_a_line(void)
{
    for (int n = 0; n < 32; n++) {
        writel(INFO(n), IRQ_ENABLE);
        writel(COUNT(n), OVERFLOW | 0x1234);
        run_cycles(SETTLE);
        for (int line = 0; line < 32; line++) {
            g_assert_cmpint(get_irq(line), ==, line == n);
        }
        writeb(COUNT(n) + 3, 0);
        assert_word(COUNT(n), 0x1234);
    }
}

static void test_timer_holds_without_period(void)
{
    run_cycles(50);
    assert_word(TIMER, 0);
    writel(PERIOD, 1000);
    run_cycles(50);
    writel(PERIOD, 0);
    run_cycles(5000);
    assert_word(TIMER, 50);
    assert_word(COUNT(0), 0);
}

static void test_timer_has_64_bits(void)
{
    writel(PERIOD + 4, 0xffffffff);
    writel(PERIOD, 0xffffffff);
    run_cycles(0xffffffff);
    run_cycles(6);
    g_assert_cmphex(readq(TIMER), ==, 0x100000005);
    assert_word(COUNT(0), 0);
}

static void test_reload_outranks_event(void)
{
    writel(SEL(0), SEL_EVENT_1);
    writel(BUDGET(0), PENDING | 7);
    writel(PERIOD, 10);
    run_cycles(8);
    present(5, 1, 0, 0);
    run_cycles(SETTLE);
    assert_word(COUNT(0), PENDING | 7);
}

static void test_past_the_dspm(void)
{
    uint32_t end = revision->dspm + DSPM_SIZE;

    writel(end - 4, 0x600d);
    assert_word(end - 4, 0x600d);
    assert_word(end, 0xbadcab1e);
    assert_word(end + 16, 0xbadcab1e);
    expect_guest_error("DECERR");
    writel(end, 0);
    expect_guest_error("DECERR");
}

/* Even a match that fails its condition keeps a write out. */
static void test_e3_busy_counter(void)
{
    writel(SEL(3), SEL_EVENT_1);
    writel(INFO(3), 0x804de0);
    for (int cycle = 0; cycle < 1100; cycle++) {
        if (cycle == SETTLE) {
            writel(COUNT(3), 0);
        }
        present(5, 1, 0, 0);
        run_cycles(1);
    }
    expect_guest_error("E3: a write to counter 3");
}

static void test_e3_period_of_one(void)
{
    writel(PERIOD, 1);
    writel(COUNT(0), 5);
    expect_guest_error("E3");
}

static void test_e4_line_stays_low(void)
{
    g_assert_false(line_after_write(COUNT(0), OVERFLOW));
    g_assert_true(line_after_write(INFO(0), IRQ_ENABLE));
}

static void test_e5_reload_ends_overflow(void)
{
    test_vector_20();
    g_assert_false(line_after_write(PERIOD, 2));
}

static void test_e7_in_either_order(void)
{
    Vector v = {
        .sel = SEL_EVENT_1, .info = ADD_INFO, .one_cycle = true,
        .packets = { { 7, 1, 0, 20 }, { 5, 1, 0, 10 } },
    };

    g_assert_cmphex(apply(&v), ==, PENDING | 20);
}

static void test_e11_partial_words(void)
{
    writel(DATA, 0x11223344);
    writeb(DATA + 1, 0);
    expect_guest_error("E11");
    readw(ISPM);
    expect_guest_error("E11");
    assert_word(DATA, 0x11223344);
}

static void test_e15_pending_is_writable(void)
{
    writel(COUNT(0), PENDING);
    assert_word(COUNT(0), PENDING);
    writel(COUNT(0), 1);
    assert_word(COUNT(0), 1);
}

static void test_cycle_is_4_ns(void)
{
    QTestState *qts = qtest_initf("-M he-soc,revision=%s -bios none",
                                  revision->name);

    qtest_writel(qts, PERIOD, 1000000);
    qtest_clock_step(qts, 4000);
    g_assert_cmpuint(qtest_readl(qts, TIMER), ==, 1000);
    qtest_quit(qts);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (int i = 0; i < ARRAY_SIZE(vectors); i++) {
        g_autofree char *name = g_strdup_printf("vector/%d", vectors[i].number);

        apmu_test_add_data(name, test_vector, &vectors[i]);
    }
    apmu_test_add("vector/20", test_vector_20);
    apmu_test_add("vector/21", test_vector_21);
    apmu_test_add("vector/22", test_vector_22);
    apmu_test_add("vector/23", test_vector_23);
    apmu_test_add("vector/24", test_vector_24);
    apmu_test_add("vector/25", test_vector_25);
    apmu_test_add("vector/26", test_vector_26);
    apmu_test_add("vector/simulated-packets", test_simulated_packets);
    apmu_test_add("bus/reset-values", test_reset_values);
    apmu_test_add("bus/every-bit-is-stored", test_every_bit_is_stored);
    apmu_test_add("bus/past-the-dspm", test_past_the_dspm);
    apmu_test_add("counter/packet-delay", test_packet_delay);
    apmu_test_add("counter/accepted-packet-outlives-sel",
                  test_accepted_packet_outlives_sel);
    apmu_test_add("counter/each-has-a-line", test_each_counter_has_a_line);
    apmu_test_add("timer/holds-without-period",
                  test_timer_holds_without_period);
    apmu_test_add("timer/has-64-bits", test_timer_has_64_bits);
    apmu_test_add("timer/reload-outranks-event", test_reload_outranks_event);
    apmu_test_add("timer/cycle-is-4-ns", test_cycle_is_4_ns);
    apmu_test_add("errata/e3-busy-counter", test_e3_busy_counter);
    apmu_test_add("errata/e3-period-of-one", test_e3_period_of_one);
    apmu_test_add("errata/e4-line-stays-low", test_e4_line_stays_low);
    apmu_test_add("errata/e5-reload-ends-overflow",
                  test_e5_reload_ends_overflow);
    apmu_test_add("errata/e7-in-either-order", test_e7_in_either_order);
    apmu_test_add("errata/e11-partial-words", test_e11_partial_words);
    apmu_test_add("errata/e15-pending-is-writable",
                  test_e15_pending_is_writable);
    return apmu_tests_run();
}
