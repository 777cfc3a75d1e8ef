// SPDX-License-Identifier: GPL-2.0-only
/* Runs one workload from the shell and reports its accesses and time. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workloads.h"

#define EXIT_USAGE	2

static const char usage[] =
"Usage: apmu-load [OPTION]... KIND\n"
"Make known memory traffic, or other work, until a limit, SIGINT or SIGTERM.\n"
"\n"
"KIND      One access                      Events\n"
"LLCr      loads a line from the LLC       llc_read\n"
"LLCrw     stores to a line in the LLC     llc_read llc_write\n"
"MMr       loads a line from DRAM          llc_read mem_read\n"
"MMrw      stores to a line in DRAM        llc_read llc_write mem_read mem_write\n"
"chase     follows a pointer in DRAM       llc_read mem_read\n"
"compute   turns a loop without a load     none\n"
"\n"
"KIND      One round, which counts as an access\n"
"spawn     starts the program 'true'\n"
"threads   starts and joins a thread\n"
"files     creates, writes and deletes a file of 4 KiB in $TMPDIR or /tmp\n"
"timers    creates a POSIX timer and waits 0.1 ms for it\n"
"copy      reads 2 MiB from /dev/zero\n"
"fencei    executes fence.i 256 times, which stops the misses of all CPUs\n"
"atomics   makes 256 atomic additions, each of which uses the bus\n"
"shootdown protects a page and opens it again, which flushes every CPU's TLB\n"
"\n"
"  -c, --cpu N           run on CPU N\n"
"  -n, --accesses N      stop after N accesses\n"
"  -t, --time MS         stop after MS milliseconds\n"
"  -s, --size KIB        footprint (default: 128 for LLCr and LLCrw, else 2048)\n"
"  -r, --ready FILE      write a line to FILE, such as a FIFO, once set up\n"
"      --control CTL,ACK have 'perf stat -D -1 --control fifo:CTL,ACK' leave\n"
"                        the set-up out of its counts\n"
"  -j, --json            report as JSON\n"
"  -q, --quiet           report nothing\n"
"  -h, --help            show this help\n"
"\n"
"A control loop, as a real-time task with locked memory if that is allowed:\n"
"  -p, --period US       make N accesses, a job, every US microseconds\n"
"  -d, --deadline US     count the jobs that take longer (default: the period)\n"
"      --jobs N          stop after N jobs\n"
"      --warm-up N       first run N jobs that are not counted\n"
"      --priority N      under SCHED_FIFO (default 1); 0 keeps the present policy\n"
"      --release HOW     what wakes the loop for a job:\n"
"          sleep         clock_nanosleep() (default)\n"
"          timerfd       a periodic timerfd\n"
"          signal        a periodic POSIX timer\n"
"          deadline      SCHED_DEADLINE and sched_yield(); the times leave out\n"
"                        the quickest wake-up, as the kernel hides its periods\n"
"          message       a periodic sender on another CPU, from when it writes\n"
"          random        that sender, after gaps of 0.6 to 1.4 periods\n"
"          chain         a periodic thread beside the loop, from when it is due\n"
"          device        the accelerator, on the model of the lab's board only\n"
"      --sender-cpu N    the sender's CPU (default: 0, or 1 with --cpu 0)\n"
"      --sender-priority N  its priority (default: the loop's); 0 is ordinary\n";

/* The options without a letter. */
enum {
	OPT_JOBS = 256,
	OPT_WARM_UP,
	OPT_PRIORITY,
	OPT_RELEASE,
	OPT_SENDER_CPU,
	OPT_SENDER_PRIORITY,
};

static const struct option long_options[] = {
	{ "cpu",      required_argument, NULL, 'c' },
	{ "accesses", required_argument, NULL, 'n' },
	{ "time",     required_argument, NULL, 't' },
	{ "period",   required_argument, NULL, 'p' },
	{ "deadline", required_argument, NULL, 'd' },
	{ "size",     required_argument, NULL, 's' },
	{ "ready",    required_argument, NULL, 'r' },
	{ "control",  required_argument, NULL, 'C' },
	{ "json",     no_argument,       NULL, 'j' },
	{ "quiet",    no_argument,       NULL, 'q' },
	{ "help",     no_argument,       NULL, 'h' },
	{ "jobs",            required_argument, NULL, OPT_JOBS },
	{ "warm-up",         required_argument, NULL, OPT_WARM_UP },
	{ "priority",        required_argument, NULL, OPT_PRIORITY },
	{ "release",         required_argument, NULL, OPT_RELEASE },
	{ "sender-cpu",      required_argument, NULL, OPT_SENDER_CPU },
	{ "sender-priority", required_argument, NULL, OPT_SENDER_PRIORITY },
	{}
};

static struct {
	int kind, cpu;
	struct workload_span limit;
	struct workload_loop loop;
	size_t bytes;
	const char *ready;
	int control, ack;
	bool json, quiet, is_loop;
} options = {
	.cpu = -1,
	.loop = { .priority = 1, .sender_cpu = -1, .sender_priority = -1 },
	.control = -1,
};

static sig_atomic_t stop;

static void request_stop(int signal)
{
	stop = signal;
}

static uint64_t parse_number(const char *option, uint64_t min, uint64_t max)
{
	char *end;
	uint64_t value = strtoull(optarg, &end, 10);

	if (!isdigit(*optarg) || *end || value < min || value > max)
		errx(EXIT_USAGE, "--%s takes a whole number from %ju to %ju, not '%s'", option,
		     (uintmax_t)min, (uintmax_t)max, optarg);
	return value;
}

static int open_or_exit(const char *path, int flags)
{
	int fd = open(path, flags, 0666);

	if (fd < 0)
		err(EXIT_FAILURE, "%s", path);
	return fd;
}

static void open_perf_control(char *paths)
{
	const char *control = strsep(&paths, ",");

	if (!paths)
		errx(EXIT_USAGE, "--control takes two FIFOs: CTL,ACK");
	options.control = open_or_exit(control, O_WRONLY);
	options.ack = open_or_exit(paths, O_RDONLY);
}

static void tell_perf(const char *command)
{
	char ack[8];

	if (options.control < 0)
		return;
	if (write(options.control, command, strlen(command)) < 0 ||
	    read(options.ack, ack, sizeof(ack)) <= 0)
		errx(EXIT_FAILURE, "perf does not answer on its control FIFO");
}

static void announce_ready(void)
{
	int fd = open_or_exit(options.ready, O_WRONLY | O_CREAT | O_APPEND);

	if (dprintf(fd, "ready\n") < 0)
		err(EXIT_FAILURE, "%s", options.ready);
	close(fd);
}

static void parse_loop_option(int option)
{
	struct workload_loop *loop = &options.loop;
	int release;

	switch (option) {
	case 'p':
		loop->period_ns = parse_number("period", 1, INT_MAX) * 1000;
		break;
	case 'd':
		loop->deadline_ns = parse_number("deadline", 1, INT_MAX) * 1000;
		break;
	case OPT_JOBS:
		loop->jobs = parse_number("jobs", 1, INT_MAX);
		break;
	case OPT_WARM_UP:
		loop->warm_up = parse_number("warm-up", 0, INT_MAX);
		break;
	case OPT_PRIORITY:
		loop->priority = parse_number("priority", 0, 99);
		break;
	case OPT_RELEASE:
		release = workload_find_release(optarg);
		if (release < 0)
			errx(EXIT_USAGE, "no release is called '%s'; see 'apmu-load --help'",
			     optarg);
		loop->release = release;
		break;
	case OPT_SENDER_CPU:
		loop->sender_cpu = parse_number("sender-cpu", 0, 1023);
		break;
	case OPT_SENDER_PRIORITY:
		loop->sender_priority = parse_number("sender-priority", 0, 99);
		break;
	default:
		errx(EXIT_USAGE, "see 'apmu-load --help'");
	}
	options.is_loop = true;
}

static void parse_options(int argc, char **argv)
{
	int option;

	while ((option = getopt_long(argc, argv, "c:n:t:p:d:s:r:jqh", long_options, NULL)) != -1) {
		switch (option) {
		case 'c':
			options.cpu = parse_number("cpu", 0, 1023);
			break;
		case 'n':
			options.limit.accesses = parse_number("accesses", 1, INT64_MAX);
			break;
		case 't':
			options.limit.ns = parse_number("time", 1, INT_MAX) * 1000000;
			break;
		case 's':
			options.bytes = parse_number("size", 1, 1 << 20) << 10;
			break;
		case 'r':
			options.ready = optarg;
			break;
		case 'C':
			open_perf_control(optarg);
			break;
		case 'j':
			options.json = true;
			break;
		case 'q':
			options.quiet = true;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		default:
			parse_loop_option(option);
		}
	}
	if (options.is_loop && !(options.loop.period_ns && options.limit.accesses))
		errx(EXIT_USAGE, "a control loop takes both --period and --accesses");
	if (optind != argc - 1)
		errx(EXIT_USAGE, "name one workload; see 'apmu-load --help'");
	options.kind = workload_find(argv[optind]);
	if (options.kind < 0)
		errx(EXIT_USAGE, "no workload is called '%s'; see 'apmu-load --help'",
		     argv[optind]);
}

static void report(struct workload_span done)
{
	const char *name = workload_name(options.kind);

	if (options.json)
		printf("{\"workload\":\"%s\",\"accesses\":%ju,\"ns\":%ju}\n",
		       name, (uintmax_t)done.accesses, (uintmax_t)done.ns);
	else if (workload_has_rounds(options.kind))
		printf("%s: %ju rounds in %ju ns, %.1f a second\n", name, (uintmax_t)done.accesses,
		       (uintmax_t)done.ns, done.accesses * 1e9 / done.ns);
	else
		printf("%s: %ju accesses in %ju ns, %.1f ns each\n", name,
		       (uintmax_t)done.accesses, (uintmax_t)done.ns,
		       done.accesses ? (double)done.ns / done.accesses : 0);
}

static void report_jobs(struct workload_jobs jobs)
{
	uint64_t mean_ns = jobs.total_ns / (jobs.jobs ?: 1);
	uint64_t wake_ns = jobs.total_wake_ns / (jobs.jobs ?: 1);

	if (options.json) {
		printf("{\"jobs\":%ju,\"missed\":%ju,\"mean_ns\":%ju,\"worst_ns\":%ju,",
		       (uintmax_t)jobs.jobs, (uintmax_t)jobs.missed, (uintmax_t)mean_ns,
		       (uintmax_t)jobs.worst_ns);
		printf("\"p99_ns\":%ju,\"wake_ns\":%ju,\"sender_late_ns\":%ju}\n",
		       (uintmax_t)jobs.p99_ns, (uintmax_t)wake_ns, (uintmax_t)jobs.sender_late_ns);
	} else if (!options.quiet) {
		printf("%ju jobs, %ju deadlines missed; response: mean %.2f ms, worst %.2f ms, ",
		       (uintmax_t)jobs.jobs, (uintmax_t)jobs.missed, mean_ns / 1e6,
		       jobs.worst_ns / 1e6);
		printf("99%% %.2f ms; wake-up %.2f ms", jobs.p99_ns / 1e6, wake_ns / 1e6);
		printf(jobs.sender_late_ns ? "; sender %.2f ms late\n" : "\n",
		       jobs.sender_late_ns / 1e6);
	}
}

static void run_loop(struct workload *load)
{
	struct workload_loop loop = options.loop;
	struct sched_param param = { loop.priority };
	struct workload_jobs jobs;

	if (loop.priority && sched_setscheduler(0, SCHED_FIFO, &param)) {
		warn("the loop runs as an ordinary task");
		loop.priority = 0;
	}
	loop.accesses = options.limit.accesses;
	loop.deadline_ns = loop.deadline_ns ?: loop.period_ns;
	if (loop.sender_cpu < 0)
		loop.sender_cpu = !options.cpu;
	if (loop.sender_priority < 0)
		loop.sender_priority = loop.priority;

	jobs = workload_run_loop(load, loop, options.limit.ns, &stop);
	errno = -jobs.error;
	if (errno == ENODEV)
		errx(EXIT_FAILURE, "only the model of the lab's board has the device");
	if (errno)
		err(EXIT_FAILURE, "cannot run %s with the release '%s'", workload_name(load->kind),
		    workload_release_name(loop.release));
	report_jobs(jobs);
}

int main(int argc, char **argv)
{
	struct workload_span done;
	struct workload load;

	parse_options(argc, argv);
	signal(SIGINT, request_stop);
	signal(SIGTERM, request_stop);
	if (options.cpu >= 0 && workload_pin(options.cpu))
		errx(EXIT_FAILURE, "CPU %d is absent, offline or not allowed", options.cpu);
	errno = -workload_init(&load, options.kind, options.bytes);
	if (errno)
		err(EXIT_FAILURE, "cannot set the workload up");
	if (options.is_loop && mlockall(MCL_CURRENT))
		warn("the loop's memory is not locked");

	if (options.ready)
		announce_ready();
	if (options.is_loop) {
		run_loop(&load);
		return EXIT_SUCCESS;
	}
	/* The first exchange brings its own code back into the LLC, uncounted. */
	tell_perf("ping\n");
	tell_perf("enable\n");
	done = workload_run(&load, options.limit, &stop);
	tell_perf("disable\n");
	errno = -load.error;
	if (errno)
		err(EXIT_FAILURE, "%s", workload_name(options.kind));

	if (!options.quiet)
		report(done);
	return EXIT_SUCCESS;
}
