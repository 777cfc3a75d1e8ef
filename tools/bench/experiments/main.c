// SPDX-License-Identifier: GPL-2.0-only
/* Runs one experiment of Documentation/benchmarks.rst on an otherwise idle machine. */
#include <string.h>

#include "bench.h"
#include "interferers.h"

#define EXIT_USAGE	2

static const struct {
	const char *name;
	void (*run)(void);
	void (*run_with)(const char *argument);
} commands[] = {
	{ "isolation", .run_with = run_isolation },
	{ "deadline", .run_with = run_deadline },
	{ "slack", .run = run_slack },
	{ "lost-time", .run_with = run_lost_time },
	{ "watching", .run = run_watching },
	{ "occupancy", .run = run_occupancy },
	{ "overhead", .run = run_overhead },
	{ "trace", .run = run_trace },
	{ "perf-cost", .run = run_perf_cost },
	{ "task-cost", .run = run_task_cost },
	{ "pe-cost", .run = run_pe_cost },
	{ "sandbox-cost", .run = run_sandbox_cost },
	{ "detect", .run_with = run_detect },
	{ "loss", .run_with = run_loss },
	{ "hog", .run_with = run_own_interferer },
};

int main(int argc, char **argv)
{
	/* Whoever reads the output would disturb the next measurement, so hold it all back. */
	static char output[256 << 10];

	setvbuf(stdout, output, _IOFBF, sizeof(output));
	for_each(command, commands) {
		if (argc != (command->run ? 2 : 3) || strcmp(argv[1], command->name))
			continue;
		if (command->run)
			command->run();
		else
			command->run_with(argv[2]);
		return EXIT_SUCCESS;
	}
	errx(EXIT_USAGE, "choose isolation INTERFERER, deadline ROW[,ROW]..., slack, %s%s",
	     "lost-time INTERFERER, watching, occupancy, ",
	     "overhead, trace, perf-cost, task-cost, pe-cost, sandbox-cost, detect PROGRAM or loss LOAD");
}
