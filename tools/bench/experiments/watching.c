// SPDX-License-Identifier: GPL-2.0-only
/* What each verb that watches costs the loop of the deadline experiment, on an idle machine. */
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"
#include "periodic.h"

#define JOBS		400
/* The verb starts during these. */
#define UNCOUNTED_JOBS	100
#define WATCHING_CPU	0

static const struct {
	const char *name, *options;
} verbs[] = {
	{ "hist", "-e llc_read/source=3/" },
	{ "capture --defer", "-e mem_read_total --period 1ms" },
	{ "top", "" },
	{ "top -i 100ms", "" },
	{ "trace", "--output /tmp/trace.json" },
	{ "trace -i 1ms", "--output /tmp/trace.json" },
	{ "profile", "-p $PPID -f workload_now_ns" },
};

static pid_t start_verb(const char *name, const char *options)
{
	pid_t pid = fork_on(WATCHING_CPU);
	char command[128];

	if (pid)
		return pid;
	snprintf(command, sizeof(command), "exec apmu %s %s >/dev/null", name, options);
	execlp("sh", "sh", "-c", command, NULL);
	err(EXIT_FAILURE, "sh");
}

static void stop_verb(const char *name, pid_t pid)
{
	int status;

	if (waitpid(pid, &status, WNOHANG))
		errx(EXIT_FAILURE, "apmu %s has ended early, with status %#x", name, status);
	kill(pid, SIGINT);
	if (waitpid(pid, &status, 0) < 0 || status)
		errx(EXIT_FAILURE, "apmu %s has failed, with status %#x", name, status);
}

static void measure(struct periodic *periodic, const char *name)
{
	struct outcome outcome;

	periodic_run(periodic, UNCOUNTED_JOBS, NULL);
	outcome = periodic_run(periodic, JOBS, NULL);
	printf("%s,%.0f,%.0f\n", name, outcome.mean_ns / NS_PER_US,
	       (double)outcome.jobs.p99_ns / NS_PER_US);
}

void run_watching(void)
{
	struct periodic periodic;

	puts("verb,mean_us,p99_us");
	periodic_init(&periodic, WORKLOAD_BY_TIMERFD);
	/* So that there is a group to watch, and jobs to trace. */
	periodic_record(periodic.loop.period_ns / NS_PER_US);
	measure(&periodic, "none");
	for_each(verb, verbs) {
		pid_t pid = start_verb(verb->name, verb->options);

		measure(&periodic, verb->name);
		stop_verb(verb->name, pid);
	}
}
