// SPDX-License-Identifier: GPL-2.0-only
/* apmu profile: runs a program under the policy of that name. */
#include <errno.h>
#include <string.h>

#include <linux/apmu_perf.h>

#include "device.h"
#include "profile.h"
#include "tracee.h"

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
"Measure every call of a function in an unmodified program or its libraries.\n"
"\n"
"  -f, --function NAME  the function: a symbol, or LIBRARY:SYMBOL\n"
"      --from PLACE     measure from here: [FILE:]SYMBOL[+OFFSET] or [FILE:]0xADDRESS\n"
"      --to PLACE       to here\n"
"  -e, --event EVENTS   up to 8 events of apmu_cpu, at most 2 of them core events\n"
"                       (default: " DEFAULT_EVENTS ")\n"
"  -C, --cpus LIST      run the program on these CPUs\n"
"  -c, --calls          list each call, as CSV or with --json as an object a line\n"
"  -o, --output FILE    write to FILE\n"
"  -j, --json           print JSON\n";

static const struct option long_options[] = {
	{ "function", required_argument, NULL, 'f' },
	{ "from",     required_argument, NULL, 'F' },
	{ "to",       required_argument, NULL, 'T' },
	{ "event",    required_argument, NULL, 'e' },
	{ "cpus",     required_argument, NULL, 'C' },
	{ "calls",    no_argument,       NULL, 'c' },
	{ "output",   required_argument, NULL, 'o' },
	OPTION_JSON, OPTION_HELP, {}
};

struct request {
	const char *function, *from, *to, *output;
	uint64_t cpus;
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
	expect_distinct_names(events, "call,interrupts,switched_out,cycles");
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

	while ((option = next_option(argc, argv, "+f:e:C:co:jh", long_options)) != -1) {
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
	if (!request.command[0])
		usage_error("name a program to run");
	if (!events->nr)
		parse_events(events, "apmu_cpu", DEFAULT_EVENTS);
	check_events(events);
	return request;
}

static struct apmu_policy *load_profiler(const struct request *request,
					 const struct profile *profile)
{
	const struct apmu_task *task = &profile->milestones.task;
	const struct event_list *events = &profile->events;
	const bool shared = profile->shared_cycles;
	const unsigned int exits = APMU_EVENT_MILESTONES(1, task->nr_milestones - 1);
	struct apmu_event_spec specs[APMU_MAX_EVENTS] = {
		[APMU_PROFILE_ENTRIES].config = APMU_PERF_CONFIG(APMU_EVENT_MILESTONES(0, 0)),
		[APMU_PROFILE_EXITS].config = APMU_PERF_CONFIG(exits),
		[APMU_PROFILE_TRAPS].config = APMU_PERF_CONFIG(CORE_EXCEPTION),
		[APMU_PROFILE_AWAY].config = APMU_PERF_CONFIG(APMU_EVENT_TASK_AWAY),
	};
	const struct apmu_param params[] = {
		{ "looks", shared ? APMU_PROFILE_FAIR_LOOKS : APMU_PROFILE_MAX_LOOKS },
		{ "region", !request->function },
		{ "call_size", request->calls ? call_size(profile) : 0 },
	};
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.events = specs, .params = params);

	memcpy(specs + APMU_PROFILE_OWN_EVENTS, events->specs, events->nr * sizeof(*specs));
	options.nr_events = APMU_PROFILE_OWN_EVENTS + events->nr;
	options.nr_params = ARRAY_SIZE(params);
	options.task = (uintptr_t)task;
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

static void wait_for_program(struct run *run, struct apmu_policy *policy, FILE *calls)
{
	if (calls)
		while (run_wait(run, -1, now_ns() + FETCH_NS) != RUN_OVER &&
		       fetch_calls(policy, calls))
			;
	else
		while (run_wait(run, apmu_policy_fd(policy), RUN_FOREVER) == RUN_SIGUSR1)
			;
}

static void collect(struct profile *profile, struct apmu_policy *policy)
{
	check_not_evicted(policy);
	check(apmu_policy_snapshot(policy, 0, &profile->state, sizeof(profile->state)));
	if (profile->calls)
		drain_records(policy, save_calls, profile->calls);
	profile->lost_records = policy_status(policy).lost_records;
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

static int profile_main(int argc, char **argv)
{
	struct profile profile = {};
	struct request request = parse_request(argc, argv, &profile.events);
	struct apmu_policy *policy;
	struct tracee tracee;
	struct run run = {};
	int status;

	tracee_start(&tracee, request.command, request.cpus);
	choose_milestones(&profile, &request, tracee.pid);
	note_other_policies(&profile);
	policy = load_profiler(&request, &profile);
	redirect_output(request.output);
	if (request.calls) {
		profile.calls = tmpfile();
		if (!profile.calls)
			err(EXIT_FAILURE, "cannot make a temporary file");
	}

	run.child = tracee.pid;
	run_start(&run);
	tracee_release(&tracee);
	wait_for_program(&run, policy, profile.calls);
	stop_policy(policy);
	status = run_finish(&run);
	if (run.signal)
		warnx("%s was killed by signal %d (%s); these are its calls until then",
		      request.command[0], run.signal, strsignal(run.signal));

	collect(&profile, policy);
	profile.spawned = tracee_has_spawned(&tracee);
	return report_profile(&profile, request.json) || status ? status : EXIT_FAILURE;
}

const struct verb profile_verb = {
	.name = "profile",
	.summary = "measure every call of a function in an unmodified program",
	.usage = usage,
	.main = profile_main,
};
