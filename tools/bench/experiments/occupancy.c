// SPDX-License-Identifier: GPL-2.0-only
/* The driver's estimate of a group's share of the LLC, against the model's own tags. */
#include <fcntl.h>
#include <sys/mman.h>

#include "bench.h"

/* With the machine option llc-probe, the lines that each core has filled. */
#define LLC_ADDRESS	0x10401000
#define LLC_PROBE	0x400
#define LLC_BYTES	(1 << 20)
#define SETTLE_MS	100
#define SAMPLES		5

/* Two groups, on CPUs 1 and 2. */
static const struct load {
	const char *name;
	struct {
		enum workload_kind kind;
		unsigned int kib;
		const char *schemata;
	} groups[2];
} loads[] = {
	{ "two streams",
	  { { WORKLOAD_MMR, 2048, "L3:0=ffff" }, { WORKLOAD_MMRW, 2048, "L3:0=ffff" } } },
	{ "a slow and a fast stream",
	  { { WORKLOAD_MMR, 2048, "MB:0=40" }, { WORKLOAD_MMR, 2048, "L3:0=ffff" } } },
	{ "streams in overlapping ways",
	  { { WORKLOAD_MMR, 2048, "L3:0=3f" }, { WORKLOAD_CHASE, 2048, "L3:0=ff0" } } },
	{ "256 KiB in ways of its own",
	  { { WORKLOAD_CHASE, 256, "L3:0=ff" }, { WORKLOAD_MMR, 2048, "L3:0=ff00" } } },
	{ "two sets of 768 KiB",
	  { { WORKLOAD_CHASE, 768, "L3:0=ffff" }, { WORKLOAD_LLCR, 768, "L3:0=ffff" } } },
	{ "128 KiB beside a stream",
	  { { WORKLOAD_LLCR, 128, "L3:0=ffff" }, { WORKLOAD_MMR, 2048, "L3:0=ffff" } } },
	{ "512 KiB beside a stream",
	  { { WORKLOAD_LLCR, 512, "L3:0=ffff" }, { WORKLOAD_MMR, 2048, "L3:0=ffff" } } },
};

static const char * const names[] = { "1", "2" };

static pid_t start_load(const struct load *load, int group)
{
	pid_t pid = fork_on(1 + group);
	struct workload workload;

	if (pid)
		return pid;
	prepare_load(&workload, load->groups[group].kind, load->groups[group].kib << 10);
	for (;;)
		workload_step(&workload, 1 << 20);
}

static void report(const struct load *load, const volatile uint16_t *lines)
{
	double estimates[2] = {}, truths[2] = {};

	for (int sample = 0; sample < SAMPLES; sample++) {
		sleep_ms(SETTLE_MS / SAMPLES);
		for (int group = 0; group < 2; group++) {
			estimates[group] += resctrl_read(names[group],
							 "mon_data/mon_L3_00/llc_occupancy_estimate");
			truths[group] += lines[1 + group] * WORKLOAD_LINE_BYTES;
		}
	}
	for (int group = 0; group < 2; group++)
		printf("%s,%d,%.1f,%.1f\n", load->name, 1 + group,
		       100 * estimates[group] / SAMPLES / LLC_BYTES,
		       100 * truths[group] / SAMPLES / LLC_BYTES);
}

void run_occupancy(void)
{
	char *llc =
		mmap(NULL, 4096, PROT_READ, MAP_SHARED, open("/dev/mem", O_RDONLY), LLC_ADDRESS);
	struct workload scrubber;

	if (llc == MAP_FAILED)
		err(EXIT_FAILURE, "/dev/mem");
	pin(0);
	prepare_load(&scrubber, WORKLOAD_MMR, 0);
	puts("load,group,estimate_percent,true_percent");
	for_each(load, loads) {
		pid_t pids[2];

		/* Every line is the default group's when counting starts. */
		workload_step(&scrubber, WORKLOAD_MEM_BYTES / WORKLOAD_LINE_BYTES);
		for (int group = 0; group < 2; group++) {
			create_group(names[group], names[group]);
			resctrl_write(names[group], "schemata", "%s", load->groups[group].schemata);
			pids[group] = start_load(load, group);
		}
		sleep_ms(3 * SETTLE_MS);
		report(load, (void *)(llc + LLC_PROBE));
		for (int group = 0; group < 2; group++) {
			end_child(pids[group]);
			delete_group(names[group]);
		}
	}
}
