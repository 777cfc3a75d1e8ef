// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"
#include "system.h"

#define YIELDS	1000

int must(int result, const char *what)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s: %s", what, strerror(-result));
	return result;
}

void pin(int cpu)
{
	must(workload_pin(cpu), "cannot change CPU");
}

void sleep_until(uint64_t ns)
{
	struct timespec until = { ns / NS_PER_SECOND, ns % NS_PER_SECOND };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

void sleep_ms(unsigned int ms)
{
	sleep_until(workload_now_ns() + (uint64_t)ms * NS_PER_MS);
}

void prepare_load(struct workload *load, enum workload_kind kind, size_t bytes)
{
	must(workload_init(load, kind, bytes), workload_name(kind));
}

pid_t start_program(const char * const *argv)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
	must(-posix_spawnp(&pid, argv[0], &actions, &attributes, (char **)argv, environ), argv[0]);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return pid;
}

void run_program(const char * const *argv)
{
	int status;

	if (waitpid(start_program(argv), &status, 0) < 0 || status)
		errx(EXIT_FAILURE, "%s failed", argv[0]);
}

pid_t fork_on(int cpu)
{
	pid_t pid = fork();

	if (pid < 0)
		err(EXIT_FAILURE, "fork");
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		pin(cpu);
	}
	return pid;
}

void end_child(pid_t pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

pid_t start_yielding(int cpu)
{
	/* At equal real-time priorities, every yield is a switch. */
	struct sched_param priority = { 1 };
	pid_t partner;

	pin(cpu);
	if (sched_setscheduler(0, SCHED_FIFO, &priority))
		err(EXIT_FAILURE, "sched_setscheduler");
	partner = fork_on(cpu);
	while (!partner)
		sched_yield();
	return partner;
}

double yield_ns(void)
{
	uint64_t start;

	sched_yield();
	start = workload_now_ns();
	for (int round = 0; round < YIELDS; round++)
		sched_yield();
	return (workload_now_ns() - start) / 2.0 / YIELDS;
}

void *shared_memory(size_t bytes)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (memory == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	return memory;
}

const char *own_file(const char *name)
{
	static char path[2 * PATH_MAX];
	char program[PATH_MAX];

	if (!realpath("/proc/self/exe", program))
		err(EXIT_FAILURE, "/proc/self/exe");
	snprintf(path, sizeof(path), "%s/%s", dirname(program), name);
	return path;
}

void resctrl_write(const char *group, const char *file, const char *format, ...)
{
	char text[APMU_TEXT_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (apmu_budget_write(0, group, file, text))
		errx(EXIT_FAILURE, "cannot write '%s' to %s: %s", text, file, apmu_error());
}

double resctrl_read(const char *group, const char *file)
{
	char *text = apmu_budget_read(0, group, file);
	double number;

	if (!text)
		errx(EXIT_FAILURE, "%s", apmu_error());
	number = strtod(text, NULL);
	free(text);
	return number;
}

void create_group(const char *name, const char *cpus)
{
	resctrl_write(NULL, "new_group", "%s", name);
	resctrl_write(name, "cpus_list", "%s", cpus);
}

void split_llc(void)
{
	create_group("bulk", "0-2");
	resctrl_write(NULL, "schemata", "L3:0=00ff");
	resctrl_write("bulk", "schemata", "L3:0=ff00");
}

void delete_group(const char *name)
{
	resctrl_write(NULL, "delete_group", "%s", name);
}

struct perf_evsel *count_uncore(uint64_t config)
{
	struct perf_evsel *event = uncore_open(config);

	if (!event)
		err(EXIT_FAILURE, "cannot open an apmu event");
	return event;
}

struct apmu_device *device(void)
{
	static struct apmu_device *opened;

	opened = opened ?: apmu_device_open(0);
	if (!opened)
		errx(EXIT_FAILURE, "%s", apmu_error());
	return opened;
}

struct apmu_info device_info(void)
{
	struct apmu_info info;

	must(apmu_device_info(device(), &info, sizeof(info)), "/dev/apmu0");
	return info;
}

struct apmu_policy *load_policy(const char *name, struct apmu_load_options options)
{
	struct apmu_image *image = apmu_image_open(name);
	struct apmu_policy *policy;

	options.size = sizeof(options);
	policy = image ? apmu_policy_load(device(), image, &options) : NULL;
	if (!policy)
		errx(EXIT_FAILURE, "%s: %s", name, apmu_error());
	apmu_image_close(image);
	return policy;
}

struct apmu_policy_status status_of(struct apmu_policy *policy)
{
	struct apmu_policy_status status;

	must(apmu_policy_get_status(policy, &status, sizeof(status)), "cannot read a status");
	return status;
}
