// SPDX-License-Identifier: GPL-2.0-only
/*
 * The program that the tests profile: subject FUNCTION CALLS [HOW]...
 * It prints the nanoseconds that the calls took.
 */
#include <err.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "functions.h"
#include "system.h"
#include "workloads.h"

#define __separate	__attribute__((__noipa__, __optimize__("Os", "no-optimize-sibling-calls")))
#define FUNCTION(name)	{ #name, name }

static jmp_buf way_out;

static void idle(void)
{
	struct workload load = { .kind = WORKLOAD_COMPUTE };

	workload_step(&load, 1000);
}

static __separate void choose(char *buffer, long call)
{
	idle();
	switch (call % 8) {
	case 0:
		buffer[1] += 3;
		break;
	case 1:
		buffer[5] ^= buffer[2];
		break;
	case 2:
		buffer[7] = 9;
		break;
	case 3:
		buffer[3] *= 5;
		break;
	case 4:
		buffer[9] -= buffer[8];
		break;
	case 5:
		buffer[4] |= 1;
		break;
	}
	idle();
}

static typeof(choose) *pick(void)
{
	return choose;
}

static void picked(char *buffer, long call) __attribute__((__ifunc__("pick")));

static __separate void nap(long microseconds)
{
	usleep(microseconds);
	idle();
}

static __separate void escape(long call)
{
	idle();
	if (call == 5)
		longjmp(way_out, 1);
}

static void call_compiled(const char *name, char *buffer, long call)
{
	if (!strcmp(name, "fibonacci"))
		fibonacci(12);
	else if (!strcmp(name, "choose"))
		choose(buffer, call);
	else if (!strcmp(name, "picked"))
		picked(buffer, call);
	else if (!strcmp(name, "nap"))
		nap(5000);
	else if (!strcmp(name, "long_nap"))
		nap(4400000);
	else if (strcmp(name, "escape"))
		errx(EXIT_FAILURE, "there is no function '%s'", name);
	else if (!setjmp(way_out))
		escape(call);
	idle();
}

static bool is_asked(char **how, const char *word)
{
	while (*how && strcmp(*how, word))
		how++;
	return *how;
}

static void make_calls(char **argv, char *buffer)
{
	static const struct {
		const char *name;
		function_t *function;
	} assembled[] = {
		FUNCTION(sixteen_loads), FUNCTION(three_returns), FUNCTION(four_levels),
		FUNCTION(tiny), FUNCTION(tail_call), FUNCTION(loads_at_entry),
		FUNCTION(loads_after_exit),
	};
	long offset_mask = is_asked(argv, "missing") ? WORKLOAD_MEM_BYTES - 1 : 0;
	long gaps = is_asked(argv, "gaps") ? 255 : 0;
	long calls = atol(argv[2]);

	for (size_t i = 0; i < sizeof(assembled) / sizeof(*assembled); i++) {
		if (!strcmp(argv[1], assembled[i].name)) {
			call_repeatedly(buffer, calls, assembled[i].function, offset_mask, gaps);
			return;
		}
	}
	for (long call = 0; call < calls; call++)
		call_compiled(argv[1], buffer, call);
}

static char page[4096];

static void *call_in_thread(void *argv)
{
	static int threads;

	workload_pin(1 + __atomic_fetch_add(&threads, 1, __ATOMIC_RELAXED));
	make_calls(argv, page);
	return NULL;
}

/* The first thread makes no call. */
static void call_in_threads(char **argv, int nr)
{
	pthread_t threads[NR_TEST_CPUS];

	for (int i = 0; i < nr; i++)
		if (pthread_create(&threads[i], NULL, call_in_thread, argv))
			errx(EXIT_FAILURE, "no thread");
	for (int i = 0; i < nr; i++)
		pthread_join(threads[i], NULL);
}

/* Each CPU gets a buffer of its own, which the others have pushed out of the LLC. */
static void tour_cpus(char **argv)
{
	struct workload loads[NR_TEST_CPUS];

	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		if (workload_init(&loads[cpu], WORKLOAD_MMR, 0))
			errx(EXIT_FAILURE, "no memory");
	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++) {
		workload_pin(cpu);
		make_calls(argv, loads[cpu].start);
	}
}

int main(int argc, char **argv)
{
	struct workload load = { .start = memset(page, 1, sizeof(page)) };
	uint64_t began;

	if (argc < 3)
		errx(EXIT_FAILURE, "name a function and a number of calls");
	if (is_asked(argv, "missing") && workload_init(&load, WORKLOAD_MMR, 0))
		errx(EXIT_FAILURE, "no memory");
	if (is_asked(argv, "worker") || is_asked(argv, "workers")) {
		call_in_threads(argv, is_asked(argv, "worker") ? 1 : 3);
		return EXIT_SUCCESS;
	}
	if (is_asked(argv, "touring")) {
		tour_cpus(argv);
		return EXIT_SUCCESS;
	}

	/* The first reading takes a fault. */
	workload_now_ns();
	began = workload_now_ns();
	make_calls(argv, load.start);
	printf("%ju\n", (uintmax_t)(workload_now_ns() - began));

	if (is_asked(argv, "crash"))
		__builtin_trap();
	return EXIT_SUCCESS;
}
