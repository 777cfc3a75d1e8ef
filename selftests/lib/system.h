/* SPDX-License-Identifier: GPL-2.0-only */
/* For tests in the guest: sysfs, CPUs and comparisons. Errors are negative errnos. */
#ifndef SELFTESTS_SYSTEM_H
#define SELFTESTS_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/sysinfo.h>

/* Loads run on this many CPUs, which every chip has. get_nprocs_conf() gives the chip's own. */
#define NR_TEST_CPUS	4
#define MOST_CPUS	8

/* Expects @actual within @percent of @expected, and logs both whatever the outcome. */
#define EXPECT_NEAR(actual, expected, percent) \
	({ EXPECT_TRUE(is_near(#actual, actual, expected, percent)); })
#define EXPECT_BELOW(actual, limit) \
	({ EXPECT_TRUE(is_below(#actual " < " #limit, actual, limit)); })

bool is_near(const char *what, double actual, double expected, double percent);
bool is_below(const char *what, double actual, double limit);

/* Kernels built for debugging are too slow for assertions about time or background traffic. */
bool timing_is_checked(void);
/* With KASAN and lockdep, tests of races go at a pace that the kernel can follow. */
bool kernel_is_slow(void);
bool kernel_is_preempt_rt(void);
uint64_t tick_ns(void);

/* The path is printf()'s. Reading drops the last newline. */
int read_text(char *text, size_t size, const char *path, ...) __attribute__((format(printf, 3, 4)));
int write_text(const char *text, const char *path, ...) __attribute__((format(printf, 2, 3)));
/* The decimal number that a file begins with. */
long long read_number(const char *path, ...) __attribute__((format(printf, 1, 2)));

int cpu_set_online(int cpu, bool online);

#endif
