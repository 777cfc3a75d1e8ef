/* SPDX-License-Identifier: GPL-2.0-only */
/* For the tests of budgets. A helper that fails ends the test, with a message. */
#ifndef BUDGET_TEST_H
#define BUDGET_TEST_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/types.h>

#include <libapmu.h>
#include <linux/apmu_perf.h>

#include "chip.h"
#include "programs.h"
#include "system.h"
#include "workloads.h"

#define RESCTRL		"/sys/class/apmu/apmu0/resctrl/"
#define MS		1000000ULL
#define MIB		1048576.0
/* The most that one sleep and its wake-up cost, none of which can be held back. */
#define WAKING_TOKENS	10000
#define WAKING_LINES	1000

void sleep_until(uint64_t ns);
void sleep_ms(unsigned int ms);
/* Pin the caller, and let it preempt a hog at once. */
void supervise_from(int cpu);

/* A path is below RESCTRL, unless it is absolute. try_put() gives 0 or an errno. */
int try_put(const char *path, const char *text);
void put(const char *path, const char *format, ...) __attribute__((__format__(printf, 2, 3)));
/* Without the last newline, and valid until the next call. */
const char *get(const char *path);
double get_number(const char *path);
/* @cpus is a list. @schemata may be NULL. $APMU_TEST_ENFORCER can choose the enforcer. */
void add_group(const char *name, const char *cpus, const char *schemata);
void join_group(const char *name, pid_t pid);
/* Fixes the burst at 500,000 cycles, so that it is small beside a window. Returns it in ns. */
double fix_short_burst(const char *group);
/* @budget, or the least that holds for @group, as it is now, if that is more. */
double at_least_floor(const char *group, const char *resource, double budget);
bool kernel_stops_idle_ticks(void);
/* Delete every group and lift the default one's limits. */
void remove_budgets(void);
/* Count each CPU's throttle interrupts from now on. A group or policy must hold the doorbells. */
void count_throttle_interrupts(void);
uint64_t throttle_interrupts(int cpu);
/* A descriptor that becomes ready at the next change of info/enforcement. */
int watch_enforcement(void);
bool enforcement_changed(int fd, int timeout_ms);

struct apmu_device *device(void);
struct apmu_info pe_info(void);
/* @name is a shipped policy, or a file. */
struct apmu_policy *start_policy(const char *name, const struct apmu_load_options *options);
void set_param(struct apmu_policy *policy, const char *name, uint64_t value);
/* The regulator's status. Its id is 0 if it is not loaded. */
struct apmu_policy_status regulator_status(void);

/* On the CPUs from @first on. */
void hogs_spawn(struct program **hogs, int count, void (*run)(struct program *), int first);
void hogs_pause(struct program *const *hogs, int count);
void hogs_resume(struct program *const *hogs, int count);
uint64_t hogs_accesses(struct program *const *hogs, int count);
/* How often another task has taken its CPU. */
long hog_preemptions(const struct program *hog);
/* Accesses in a millisecond, over the next @ms. */
double hogs_rate(struct program *const *hogs, int count, unsigned int ms);

/* For MMr hogs: 20 MiB/s are 328 lines in a millisecond, and four free hogs get 1300 each. */
#define TIGHT_BUDGET	"MB:0=20"
bool is_throttled(const struct program *hog);
bool runs_freely(const struct program *hog);

/* Some events on each of some CPUs, which perf reads all at once. */
struct meter {
	int fds[APMU_MAX_EVENTS];
	unsigned int nr_ids, nr_events;
	struct apmu_event_spec specs[APMU_MAX_EVENTS];
	uint64_t last[2 + APMU_MAX_EVENTS];
};

/* @counts has the sum over the CPUs of each event. */
struct reading {
	double ns;
	double counts[4];
};

void meter_open(struct meter *meter, const int *ids, unsigned int nr_ids, int first, int count);
/* What was counted since the last call. */
struct reading meter_read(struct meter *meter);
void meter_close(struct meter *meter);

/* The events of a budget, with their default weights. */
struct resource {
	const char *name;
	unsigned int nr_ids;
	int ids[3];
	double weights[3];
};

extern const struct resource act_resource, mb_resource, mbr_resource, mbw_resource;

#define ACT	(&act_resource)
#define MB	(&mb_resource)

/* Lines or tokens in a nanosecond. */
double resource_rate(const struct resource *resource, double budget);
double resource_used(const struct resource *resource, struct reading reading);

/* The hits of a tracepoint on one CPU, with times on CLOCK_MONOTONIC. */
struct trace {
	int fd;
	void *ring;
	size_t offset;
};

/* @name is such as "irq/irq_handler_entry". @filter may be NULL. */
void trace_start(struct trace *trace, const char *name, const char *filter, int cpu);
void trace_stop(struct trace *trace);
/* Gives the next hit's entry, as the tracepoint's format file lays it out, or NULL. */
const uint8_t *trace_next(struct trace *trace, uint64_t *ns);
uint64_t trace_field(const uint8_t *entry, size_t offset);

#endif
