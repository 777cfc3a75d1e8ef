// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../policies/restless.h"
#include "chip.h"
#include "clients.h"
#include "driver.h"
#include "events.h"
#include "loader.h"
#include "system.h"

#define MAX_EVENTS	4

struct workload client_load;

bool worked(const char *what, int result, const int *excuses)
{
	while (result < 0 && *excuses != -result)
		if (!*excuses++)
			errx(1, "%s: %s. %s", what, strerror(-result), last_error);
	return result >= 0;
}

static int any_cpu(void)
{
	return random_below(get_nprocs_conf());
}

/* There are more of the core's events than it has slots. */
static int any_event(void)
{
	if (!random_below(4))
		return APMU_EVENT_CORE + 1 + random_below(5);

	return ONE_OF(int, APMU_EVENT_LLC_READ, APMU_EVENT_LLC_WRITE, APMU_EVENT_MEM_READ,
		      APMU_EVENT_MEM_WRITE) +
	       ONE_OF(int, APMU_EVENT_REQUESTS, APMU_EVENT_BYTES, APMU_EVENT_LATENCY);
}

void make_traffic(unsigned int lines)
{
	WORKED(workload_pin(any_cpu()), EINVAL);
	workload_step(&client_load, lines);
}

static void expect_no_decrease(struct perf_evsel *event, void (*meanwhile)(void))
{
	uint64_t before = event_count(event), after;

	meanwhile();
	after = event_count(event);
	/* A counter that was read wrongly would jump by about its range. */
	if (after < before || after - before > 1U << 30)
		errx(1, "a count went from %lu to %lu", before, after);
}

static void nap(void)
{
	usleep(random_below(5000));
}

static bool count_system_wide(void)
{
	static struct perf_evsel *events[2 * MAX_EVENTS];
	struct perf_evsel **event = &events[random_below(2 * MAX_EVENTS)];
	uint64_t config = random_below(4) ? APMU_PERF_CONFIG_CPU(any_event(), any_cpu()) :
					    APMU_PERF_CONFIG_TOTAL(any_event());

	event_close(*event);
	*event = uncore_open(config);
	/* The last two are for a CPU that has just gone, and for a twin opened on it. */
	if (!WORKED(*event ? 0 : -errno, EBUSY, ENODEV, EINVAL))
		return false;

	expect_no_decrease(*event, nap);
	if (!random_below(4))
		perf_evsel__disable(*event);
	return true;
}

static void work(void)
{
	make_traffic(random_below(5000));
	if (!random_below(4)) {
		if (!fork()) {
			make_traffic(2000);
			_exit(0);
		}
		wait(NULL);
	}
	nap();
}

static bool follow_self(uint64_t period)
{
	struct perf_evsel *events[MAX_EVENTS] = {};
	int nr = 1 + random_below(period ? 2 : MAX_EVENTS);
	bool opened = true;

	for (int i = 0; opened && i < nr; i++) {
		struct perf_event_attr attr = event_attr("apmu_cpu", APMU_PERF_CONFIG(any_event()));

		attr.sample_period = period;
		attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN;
		attr.inherit = random_below(2);
		events[i] = event_open(attr, 0, -1);
		opened = WORKED(events[i] ? 0 : -errno, EBUSY);
		/* perf has no ring for an inherited event that is on every CPU. */
		if (opened && period && !attr.inherit && perf_evsel__mmap(events[i], 2))
			errx(1, "cannot map a ring");
	}
	if (opened)
		expect_no_decrease(events[0], work);

	for (int i = 0; i < nr && events[i]; i++) {
		perf_evsel__munmap(events[i]);
		event_close(events[i]);
	}
	return opened;
}

static bool count_task(void)
{
	return follow_self(0);
}

static bool sample_task(void)
{
	return follow_self(APMU_PERF_MIN_PERIOD << random_below(8));
}

static void check_record(int fd)
{
	struct {
		uint64_t time, sequence;
		uint32_t size, reserved, period, padding;
	} record;
	ssize_t length = read(fd, &record, sizeof(record));

	/* Another client may have unloaded the policy. */
	if (!length)
		return;
	if (length != sizeof(record) || record.period != record.sequence)
		errx(1, "record %lu has %zd bytes and period %u", record.sequence, length,
		     record.period);
}

static void unload_someones_policy(void)
{
	struct apmu_policy_status status = { .id = last_id - random_below(last_id % 8 + 1) };

	if (WORKED(try_ioctl(apmu_device(), APMU_NEXT_POLICY, &status), ENOENT))
		WORKED(unload_policy(status.id), ENOENT, EBUSY);
}

static bool run_policy(void)
{
	static struct apmu_image_header *image;
	enum fate fate = random_below(4) ? FATE_LIVE : ONE_OF(int, FATE_TRAP, FATE_RUN_AWAY);
	struct apmu_task self = { .tid = getpid(), .nr_milestones = random_below(2) };
	bool follows = !random_below(3);
	struct apmu_event_spec event = {
		.config = APMU_PERF_CONFIG_CPU(any_event(), follows ? 0 : any_cpu()),
		.flags = random_below(2) ? APMU_EVENT_PRIVATE : 0,
	};
	int fd;

	image = image ?: image_read("restless.apmu");
	fd = LOAD(image, .throttle_cpus = 1 + random_below(15), .ring_records = random_below(200),
		  .flags = random_below(6) ? 0 : APMU_LOAD_DETACH,
		  .task = follows ? ADDRESS(&self) : 0,
		  .events = ADDRESS(&event), .nr_events = 1);
	if (!WORKED(fd, ENOSPC, EBUSY)) {
		nap();
	} else {
		check_record(fd);
		nap();
		WORKED(UPDATE(fd, PARAMS({ "fate", fate })), ESRCH);
		if (fate != FATE_LIVE && random_below(2) && policy_poll(fd, 0, 10000) != POLLHUP)
			errx(1, "a bad policy was not evicted");
		policy_value(fd, image, "periods", 0);
		check_record(fd);
		close(fd);
	}

	if (!random_below(2))
		unload_someones_policy();
	return fd >= 0;
}

static int change_group(const char *name)
{
	char text[256];

	if (read_number(RESCTRL "%s/burst_us", name) < 0)
		return write_text(name, RESCTRL "new_group");

	switch (random_below(10)) {
	case 0:
	case 1:
	case 2:
		return write_text(name, RESCTRL "delete_group");
	case 3:
	case 4:
		snprintf(text, sizeof(text), "%d,%d", any_cpu(), any_cpu());
		return write_text(text, RESCTRL "%s/cpus_list", name);
	case 5:
		return write_text(ONE_OF(char *, "strict", "reclaim"), RESCTRL "%s/budget_mode",
				  name);
	case 6:
		return read_text(text, sizeof(text),
				 RESCTRL "%s/mon_data/mon_L3_00/mbm_total_bytes", name);
	default:
		return write_text(fit_to_chip(ONE_OF(char *, "MB:0=50", "MBR:0=30\nL3:0=ff",
						     "ACT:0=25",
						     "ACT:0=max\nMB:0=max\nMBR:0=max\nL3:0=ffff")),
				  RESCTRL "%s/schemata", name);
	}
}

/* Its groups, and the whole driver, come and go under it. */
static bool set_budgets(void)
{
	usleep(random_below(30000));
	return WORKED(change_group(GROUP_NAME(random_below(NR_GROUPS))),
		      ENOENT, ENODEV, EEXIST, ENOSPC);
}

static bool hog_memory(void)
{
	make_traffic(random_below(10000));
	usleep(random_below(30000));
	return true;
}

const struct client clients[NR_CLIENTS] = {
	{ "system-wide counts", true, count_system_wide },
	{ "counts of a task", true, count_task },
	{ "samples", true, sample_task },
	{ "policies", true, run_policy },
	{ "rival policies", true, run_policy },
	{ "budgets", false, set_budgets },
	{ "rival budgets", false, set_budgets },
	{ "tasks", false, wander_among_groups },
	{ "shielded jobs", false, run_shielded_jobs },
	{ "containers", true, run_container },
	{ "traffic", false, hog_memory },
};
