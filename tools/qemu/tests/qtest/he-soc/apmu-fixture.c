/*
 * he-soc APMU tests: a freshly reset APMU of each revision
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "apmu-fixture.h"

#define QTEST_PACKET 0x10605000
#define QTEST_RUN    0x10605004

typedef struct Test {
    const Revision *revision;
    GTestDataFunc run;
    const void *data;
} Test;

static const Revision revisions[] = {
    { .name = "a", .dspm = 0x10428000, .fetch_skew = 4, .bus_errata = true },
    { .name = "b", .dspm = 0x10429000 },
};

static const Revision revision_c = { .name = "c", .dspm = 0x10429000 };

const Revision *revision;
static char *log_path;
static size_t log_seen;

static void stop_machine(void)
{
    if (revision) {
        qtest_end();
        unlink(log_path);
        g_free(log_path);
    }
}

static void start_machine(const Revision *wanted)
{
    stop_machine();
    revision = wanted;
    close(g_file_open_tmp("apmu-test-XXXXXX", &log_path, NULL));
    log_seen = 0;
    global_qtest = qtest_initf("-M he-soc,revision=%s -bios none "
                               "-d guest_errors -D %s", wanted->name, log_path);
    qtest_irq_intercept_out_named(global_qtest, "/machine/apmu", "sysbus-irq");
}

static char *new_guest_errors(void)
{
    g_autofree char *log = NULL;
    size_t from = log_seen;

    g_assert_true(g_file_get_contents(log_path, &log, &log_seen, NULL));
    return g_strdup(log + from);
}

void expect_guest_error(const char *text)
{
    g_autofree char *errors = new_guest_errors();

    if (!strstr(errors, text) || strchr(errors, '\n')[1]) {
        g_error("expected one guest error with \"%s\", not \"%s\"",
                text, errors);
    }
}

void reset_apmu(void)
{
    qtest_system_reset(global_qtest);
}

void run_cycles(uint32_t cycles)
{
    writel(QTEST_RUN, cycles);
}

void present(unsigned port, unsigned event, unsigned source, uint32_t info)
{
    writel(QTEST_PACKET, port << 25 | event << 21 | info << 4 | source);
}

static void run_test(const void *data)
{
    const Test *test = data;
    g_autofree char *errors = NULL;

    if (revision != test->revision) {
        start_machine(test->revision);
    }
    reset_apmu();
    test->run(test->data);
    errors = new_guest_errors();
    g_assert_cmpstr(errors, ==, "");
}

static void add_test(const char *name, Test test)
{
    g_autofree char *path = g_strdup_printf("/apmu/revision-%s/%s",
                                            test.revision->name, name);

    g_test_add_data_func_full(path, g_memdup2(&test, sizeof(test)), run_test,
                              g_free);
}

void apmu_test_add_data(const char *name, GTestDataFunc run, const void *data)
{
    for (int i = 0; i < ARRAY_SIZE(revisions); i++) {
        add_test(name, (Test) { &revisions[i], run, data });
    }
}

void apmu_test_add_for_c(const char *name, GTestDataFunc run, const void *data)
{
    add_test(name, (Test) { &revision_c, run, data });
}

static void run_without_data(const void *test)
{
    ((GTestFunc)test)();
}

void apmu_test_add(const char *name, GTestFunc test)
{
    apmu_test_add_data(name, run_without_data, test);
}

int apmu_tests_run(void)
{
    int result = g_test_run();

    stop_machine();
    return result;
}
