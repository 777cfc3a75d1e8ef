// SPDX-License-Identifier: GPL-2.0-only
/* apmu profile: runs a program under the policy of that name. */
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/apmu_perf.h>

#include "common/device.h"
#include "profile/profile.h"
#include "profile/tracee.h"

#define DEFAULT_EVENTS	"llc_read,mem_read,llc_read_latency"
#define CORE_EXCEPTION	(APMU_EVENT_CORE + 7)

/* What the runtime adds to a turn of another policy's hook, at most. */
#define TURN_CYCLES	250

/* Records are fetched on a timer: an interrupt for each would disturb the program. */
#define RING_RECORDS	63
#define FETCH_NS	NS_PER_MS

static const char usage[] =
"Usage: apmu profile -f FUNCTION [OPTION]... [--] PROGRAM [ARG]...\n"
"       apmu profile --from PLACE --to PLACE [OPTION]... [--] PROGRAM [ARG]...\n"
"       apmu profile -f FUNCTION [OPTION]... -p PID\n"
"Measure the calls of a function in an unmodified program or its libraries. The calls\n"
"of all threads are counted, and those of one thread at a time are measured.\n"
"\n"
"  -f, --function NAME  the function: a symbol, or LIBRARY:SYMBOL\n"
"      --from PLACE     measure from here: [FILE:]SYMBOL[+OFFSET] or [FILE:]0xADDRESS\n"
"      --to PLACE       to here\n"
"  -e, --event EVENTS   up to 8 events of apmu_cpu, at most 2 of them core events\n"
"                       (default: " DEFAULT_EVENTS ")\n"
"  -C, --cpus LIST      run the program on these CPUs\n"
"  -p, --pid PID        measure a running process, until it ends or you interrupt\n"
"  -t, --time TIME      end after this long\n"
"  -c, --calls          list each call, as CSV or with --json as an object a line\n"
"  -o, --output FILE    write to FILE\n"
"  -j, --json           print JSON\n";

static const struct option long_options[] = {
	{ "function", required_argument, NULL, 'f' },
	{ "from",     required_argument, NULL, 'F' },
	{ "to",       required_argument, NULL, 'T' },
	{ "event",    required_argument, NULL, 'e' },
	{ "cpus",     required_argument, NULL, 'C' },
	{ "pid",      required_argument, NULL, 'p' },
	{ "time",     required_argument, NULL, 't' },
	{ "calls",    no_argument,       NULL, 'c' },
	{ "output",   required_argument, NULL, 'o' },
	OPTION_JSON, OPTION_HELP, {}
};

struct request {
	const char *function, *from, *to, *output;
	uint64_t cpus, limit_ns;
	pid_t pid;
	bool calls, json;
	char **command;
};

static void check_events(const struct event_list *events)
{
	if (events->nr > APMU_PROFILE_MAX_EVENTS)
		usage_error("a profile takes at most %d events", APMU_PROFILE_MAX_EVENTS);

	for (unsigned int i = 0; i < events->nr; i++) {
		unsigned int id = events->specs[i].config & APMU_PERF_EVENT;

		if (id < APMU_EVENT_CORE && id % APMU_EVENT_LLC_WRITE == APMU_EVENT_LATENCY_MAX)
			usage_error("'%s' is a maximum, which has no value for one call",
				    events->names[i].text);
	}
	expect_distinct_names(events, "call,interrupts,switched_out,cycles,time_ns,duration_ns");
}

static const char *sole_value(const char *option, const char *previous)
{
	if (previous)
		usage_error("give %s once: the milestones cover one function or region", option);
	return trim(optarg);
}

static struct request parse_request(int argc, char **argv, struct event_list *events)
{
	struct request request = { .output = "-" };
	int option;

	while ((option = next_option(argc, argv, "+f:e:C:p:t:co:jh", long_options)) != -1) {
		if (option == 'f')
			request.function = sole_value("--function", request.function);
		else if (option == 'F')
			request.from = sole_value("--from", request.from);
		else if (option == 'T')
			request.to = sole_value("--to", request.to);
		else if (option == 'e')
			parse_events(events, "apmu_cpu", optarg);
		else if (option == 'C')
			request.cpus = parse_cpus("--cpus", optarg);
		else if (option == 'p')
			request.pid = parse_number("--pid", optarg, 1, INT32_MAX);
		else if (option == 't')
			request.limit_ns = parse_time("--time", optarg, NS_PER_SECOND);
		else if (option == 'c')
			request.calls = true;
		else if (option == 'o')
			request.output = optarg;
		else
			request.json = true;
	}
	request.command = argv + optind;

	if (request.function ? request.from || request.to : !request.from || !request.to)
		usage_error("give either --function, or both --from and --to");
	if (!request.command[0] == !request.pid)
		usage_error("name a program to run, or give --pid");
	if (request.pid && request.cpus)
		usage_error("--cpus is for a program that is started here, and not for --pid");
	if (!events->nr)
		parse_events(events, "apmu_cpu", DEFAULT_EVENTS);
	check_events(events);
	return request;
}

static struct apmu_policy *load_profiler(const struct request *request,
					 const struct profile *profile)
{
	struct apmu_task task = profile->milestones.task;
	const struct event_list *events = &profile->events;
	const bool shared = profile->shared_cycles;
	const unsigned int exits = APMU_EVENT_MILESTONES(1, task.nr_milestones - 1);
	struct apmu_event_spec specs[APMU_MAX_EVENTS] = {
		[APMU_PROFILE_ENTRIES].config = APMU_PERF_CONFIG(APMU_EVENT_MILESTONES(0, 0)),
		[APMU_PROFILE_EXITS].config = APMU_PERF_CONFIG(exits),
		[APMU_PROFILE_TRAPS].config = APMU_PERF_CONFIG(CORE_EXCEPTION),
		[APMU_PROFILE_AWAY].config = APMU_PERF_CONFIG(APMU_EVENT_TASK_AWAY),
	};
	const struct apmu_param params[] = {
		{ "looks", shared ? APMU_PROFILE_FAIR_LOOKS : APMU_PROFILE_MAX_LOOKS },
		{ "region", !request->function },
		{ "joined", !!request->pid },
		{ "call_size", request->calls ? call_size(profile) : 0 },
	};
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.events = specs, .params = params);

	memcpy(specs + APMU_PROFILE_OWN_EVENTS, events->specs, events->nr * sizeof(*specs));
	options.nr_events = APMU_PROFILE_OWN_EVENTS + events->nr;
	options.nr_params = ARRAY_SIZE(params);
	task.flags = APMU_TASK_THREADS;
	options.task = (uintptr_t)&task;
	options.ring_records = request->calls ? RING_RECORDS : 1;
	return load_shipped("profile", &options);
}

/* Raises &profile.shared_cycles to what the policies that run, while ours does not, have taken. */
static void note_other_policies(struct profile *profile)
{
	struct apmu_policy_status other = {};
	uint32_t cycles = 0;

	while (check(apmu_device_next_policy(device(), other.id, &other, sizeof(other))))
		if (other.state == APMU_POLICY_RUNNING)
			cycles += other.worst_cycles + TURN_CYCLES;
	if (cycles > profile->shared_cycles)
		profile->shared_cycles = cycles;
}

static bool save_calls(const struct apmu_record *record, void *calls)
{
	if (fwrite(record, sizeof(*record) + record->size, 1, calls) != 1)
		err(EXIT_FAILURE, "cannot keep the calls in a temporary file");
	return true;
}

/* Returns false once the policy has ended. */
static bool fetch_calls(struct apmu_policy *policy, FILE *calls)
{
	for (int i = 0; i < RING_RECORDS; i++) {
		const struct apmu_record *record;
		int result = apmu_policy_read(policy, &record, 0);

		if (result == -EAGAIN)
			break;
		if (!check(result))
			return false;
		save_calls(record, calls);
	}
	return true;
}

/* @process is a descriptor that becomes readable when it ends, or -1 for our own child. */
static void wait_for_program(struct run *run, int process, struct apmu_policy *policy, FILE *calls)
{
	if (calls)
		while (run_wait(run, process, now_ns() + FETCH_NS) >= RUN_TIMEOUT &&
		       fetch_calls(policy, calls))
			;
	else
		while (run_wait(run, process < 0 ? apmu_policy_fd(policy) : process, RUN_FOREVER) ==
		       RUN_SIGUSR1)
			;
}

static void collect(struct profile *profile, struct apmu_policy *policy)
{
	check_not_evicted(policy);
	check(apmu_policy_snapshot(policy, 0, &profile->state, sizeof(profile->state)));
	if (profile->calls)
		drain_records(policy, save_calls, profile->calls);
	profile->status = policy_status(policy);
	note_other_policies(profile);
}

static void choose_milestones(struct profile *profile, const struct request *request, pid_t pid)
{
	if (request->function) {
		profile->milestones = cover_function(pid, request->function);
		profile->subject = strdup(request->function);
	} else {
		profile->milestones = cover_region(pid, request->from, request->to);
		if (asprintf(&profile->subject, "%s to %s", request->from, request->to) < 0)
			err(EXIT_FAILURE, "%s", request->from);
	}
}

static int open_process(pid_t pid)
{
	int process = syscall(SYS_pidfd_open, pid, 0);

	if (process < 0)
		err(EXIT_FAILURE, "cannot follow process %d", pid);
	return process;
}

static int profile_main(int argc, char **argv)
{
	struct profile profile = {};
	struct request request = parse_request(argc, argv, &profile.events);
	int status, process = request.pid ? open_process(request.pid) : -1;
	struct run run = { .limit_ns = request.limit_ns };
	struct apmu_policy *policy;
	struct tracee tracee = {};

	if (!request.pid)
		tracee_start(&tracee, request.command, request.cpus);
	choose_milestones(&profile, &request, request.pid ?: tracee.pid);
	note_other_policies(&profile);
	policy = load_profiler(&request, &profile);
	profile.origin = policy_status(policy);
	redirect_output(request.output);
	if (request.calls) {
		profile.calls = tmpfile();
		if (!profile.calls)
			err(EXIT_FAILURE, "cannot make a temporary file");
	}

	run.child = tracee.pid;
	run_start(&run);
	if (tracee.pid)
		tracee_release(&tracee);
	wait_for_program(&run, process, policy, profile.calls);
	stop_policy(policy);
	status = run_finish(&run);
	if (run.signal)
		warnx("%s was killed by signal %d (%s); these are its calls until then",
		      request.command[0], run.signal, strsignal(run.signal));

	collect(&profile, policy);
	profile.spawned = tracee.pid && tracee_has_spawned(&tracee);
	return report_profile(&profile, request.json) || status ? status : EXIT_FAILURE;
}

const struct verb profile_verb = {
	.name = "profile",
	.summary = "measure every call of a function in an unmodified program",
	.usage = usage,
	.main = profile_main,
};
