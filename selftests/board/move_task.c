// SPDX-License-Identifier: GPL-2.0-only
/* move_task PID: moves it back and forth between CPUs 0 and 1, at uneven times. */
#include <err.h>
#include <sched.h>
#include <stdlib.h>

#include "workloads.h"

#define MOVES		600
#define LONGEST_STAY_NS	400000

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: move_task PID");

	for (int move = 0; move < MOVES; move++) {
		uint64_t end = workload_now_ns() + rand() % LONGEST_STAY_NS;
		cpu_set_t cpus;

		while (workload_now_ns() < end)
			;
		CPU_ZERO(&cpus);
		CPU_SET(move % 2, &cpus);
		if (sched_setaffinity(atoi(argv[1]), sizeof(cpus), &cpus))
			err(1, "cannot move %s", argv[1]);
	}

	return 0;
}
