// SPDX-License-Identifier: GPL-2.0-only
/* apmu capture: runs the policy of that name, and prints its records as CSV or JSON. */
#include <string.h>

#include <apmu/capture.h>

#include "common/device.h"
#include "common/options.h"

/* How often --defer looks whether the policy has frozen. */
#define DEFERRED_CHECK_NS	(20 * NS_PER_MS)
/* Those before the events' own. */
#define CSV_COLUMNS		"sequence,time_ns,cycle,cause,skew,overwritten"

static const char usage[] =
"Usage: apmu capture -e EVENTS [OPTION]... [--] [COMMAND [ARG]...]\n"
"Count up to 16 events in 64 bits, and sample them together: every period, at a\n"
"threshold, on SIGUSR1, and at the end. Prints a line of CSV for each capture,\n"
"until COMMAND ends, the time is up or you interrupt it.\n"
"\n"
"  -e, --event EVENTS   the events, written as for perf stat\n"
"  -P, --period PERIOD  capture this often: cycles (from 2500), or such as 1ms\n"
"  -x, --threshold N    capture when the trigger reaches N, 2N and so on\n"
"  -g, --trigger EVENT  which event that is (default: the first)\n"
"  -r, --reset          start from 0 again after each capture\n"
"  -f, --freeze         end with the first capture for the threshold\n"
"  -n, --count N        end after N captures\n"
"  -t, --time TIME      end after this long: seconds, or such as 50ms\n"
"  -b, --buffer N       keep at least N captures for the reader (default: 255)\n"
"  -D, --defer          read nothing until the end, and print those that were kept\n"
"  -o, --output FILE    write to FILE\n"
"  -j, --json           print a JSON object a line\n";

static const struct option long_options[] = {
	{ "event",     required_argument, NULL, 'e' },
	{ "period",    required_argument, NULL, 'P' },
	{ "threshold", required_argument, NULL, 'x' },
	{ "trigger",   required_argument, NULL, 'g' },
	{ "reset",     no_argument,       NULL, 'r' },
	{ "freeze",    no_argument,       NULL, 'f' },
	{ "count",     required_argument, NULL, 'n' },
	{ "time",      required_argument, NULL, 't' },
	{ "buffer",    required_argument, NULL, 'b' },
	{ "defer",     no_argument,       NULL, 'D' },
	{ "output",    required_argument, NULL, 'o' },
	OPTION_JSON, OPTION_HELP, {}
};

struct capture {
	struct event_list events;
	struct run run;
	const char *trigger, *output;
	uint64_t period, threshold;
	uint32_t count, buffer;
	bool reset, freeze, defer, json;

	struct apmu_image *image;
	struct apmu_policy *policy;
	/* Pairs a cycle with CLOCK_MONOTONIC. */
	struct apmu_policy_status origin;
	uint64_t next_sequence, overwritten;
};

static void parse_options(struct capture *capture, int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, "+e:P:x:g:rfn:t:b:Do:jh", long_options)) != -1) {
		switch (option) {
		case 'e':
			parse_events(&capture->events, NULL, optarg);
			break;
		case 'P':
			capture->period = parse_cycles("--period", optarg, device_info()->clock_hz,
						       1ULL << 44);
			break;
		case 'x':
			capture->threshold = parse_number("--threshold", optarg, 1, UINT64_MAX);
			break;
		case 'g':
			capture->trigger = trim(optarg);
			break;
		case 'r':
			capture->reset = true;
			break;
		case 'f':
			capture->freeze = true;
			break;
		case 'n':
			capture->count = parse_number("--count", optarg, 1, UINT32_MAX);
			break;
		case 't':
			capture->run.limit_ns = parse_time("--time", optarg, NS_PER_SECOND);
			break;
		case 'b':
			capture->buffer = parse_number("--buffer", optarg, 1, UINT16_MAX);
			break;
		case 'D':
			capture->defer = true;
			break;
		case 'o':
			capture->output = optarg;
			break;
		default:
			capture->json = true;
		}
	}
	capture->run.command = argv + optind;
	if ((capture->trigger || capture->freeze) && !capture->threshold)
		usage_error("--trigger and --freeze need a --threshold");
}

/* Finds the trigger by its label or its meaning, and adds it to the events if it is new. */
static unsigned int find_trigger(struct event_list *events, const char *text)
{
	struct event_list given = {};

	for (unsigned int i = 0; i < events->nr; i++)
		if (!strcasecmp(events->names[i].text, text))
			return i;
	parse_events(&given, NULL, text);
	if (given.nr != 1)
		usage_error("--trigger takes one event");
	for (unsigned int i = 0; i < events->nr; i++)
		if (!memcmp(&events->specs[i], given.specs, sizeof(*given.specs)))
			return i;
	parse_events(events, NULL, text);
	return events->nr - 1;
}

static void load(struct capture *capture)
{
	struct event_list *events = &capture->events;
	unsigned int trigger = capture->trigger ? find_trigger(events, capture->trigger) : 0;
	/* A long period is cut into parts in which no counter can wrap. */
	uint64_t parts = (capture->period + APMU_CAPTURE_MAX_PERIOD - 1) / APMU_CAPTURE_MAX_PERIOD;
	const struct apmu_param params[] = {
		{ "every", parts },
		{ "threshold", capture->threshold },
		{ "trigger", trigger },
		{ "reset", capture->reset },
		{ "snapshot", !!(device_info()->features & APMU_FEATURE_SNAPSHOT) },
		{ "freeze", capture->freeze },
		{ "limit", capture->count },
	};
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.params = params,
							     .nr_params = ARRAY_SIZE(params),
							     .events = events->specs,
							     .nr_events = events->nr);

	if (!events->nr)
		usage_error("name the events with -e, such as -e mem_read_total");
	expect_distinct_names(events, capture->json ? "" : CSV_COLUMNS);
	if (capture->threshold)
		events->specs[trigger].flags |= APMU_EVENT_WAKE;
	options.period = parts ? (capture->period + parts / 2) / parts : 0;
	options.ring_records = capture->buffer;

	capture->image = check_pointer(apmu_image_open("capture"));
	capture->policy = check_pointer(apmu_policy_load(device(), capture->image, &options));
	capture->origin = policy_status(capture->policy);
}

static const char *cause_name(uint32_t cause)
{
	if (cause & APMU_CAPTURE_TRIGGER)
		return "threshold";
	if (cause & APMU_CAPTURE_PERIOD)
		return "period";
	return cause & APMU_CAPTURE_REQUEST ? "request" : "end";
}

static void print_csv_header(const struct event_list *events)
{
	fputs(CSV_COLUMNS, out);
	for (unsigned int i = 0; i < events->nr; i++) {
		putc(',', out);
		print_csv_field(events->names[i].text);
	}
	putc('\n', out);
}

static void print_as_csv(const struct capture *capture, const struct apmu_record *record,
			 uint64_t overwritten)
{
	const struct apmu_capture *data = (const void *)record->data;

	fprintf(out, "%llu,%ju,%llu,%s,%u,%ju", record->sequence,
		(uintmax_t)monotonic_ns(&capture->origin, record->time), record->time,
		cause_name(data->cause), data->skew, (uintmax_t)overwritten);
	for (unsigned int i = 0; i < capture->events.nr; i++)
		fprintf(out, ",%ju", (uintmax_t)data->values[i]);
	putc('\n', out);
}

static void print_as_json(const struct capture *capture, const struct apmu_record *record,
			  uint64_t overwritten)
{
	const struct apmu_capture *data = (const void *)record->data;
	json_object *object = json_object_new_object(), *values;

	put_number(object, "sequence", record->sequence);
	put_number(object, "time_ns", monotonic_ns(&capture->origin, record->time));
	put_number(object, "cycle", record->time);
	put_text(object, "cause", cause_name(data->cause));
	put_number(object, "skew", data->skew);
	put_number(object, "overwritten", overwritten);
	values = put(object, "values", json_object_new_object());
	for (unsigned int i = 0; i < capture->events.nr; i++)
		put_number(values, capture->events.names[i].text, data->values[i]);
	print_json(object);
	json_object_put(object);
}

/* Returns false for the capture at which the policy froze. */
static bool print_capture(const struct apmu_record *record, void *context)
{
	const struct apmu_capture *data = (const void *)record->data;
	struct capture *capture = context;
	uint64_t overwritten = record->sequence - capture->next_sequence;

	(capture->json ? print_as_json : print_as_csv)(capture, record, overwritten);
	capture->overwritten += overwritten;
	capture->next_sequence = record->sequence + 1;
	return capture->next_sequence != capture->count &&
	       !(capture->freeze && data->cause & APMU_CAPTURE_TRIGGER);
}

static bool is_frozen(const struct capture *capture)
{
	const struct apmu_image_field *field;
	uint32_t frozen;

	field = apmu_image_find_field(capture->image, APMU_FIELD_STATE, "frozen");
	check(field ? apmu_policy_snapshot(capture->policy, field->offset, &frozen, sizeof(frozen))
		    : -1);
	return frozen;
}

static enum run_event wait_without_reading(struct capture *capture)
{
	bool may_freeze = capture->freeze || capture->count;
	enum run_event event;

	do {
		event = run_wait(&capture->run, -1,
				 may_freeze ? now_ns() + DEFERRED_CHECK_NS : RUN_FOREVER);
	} while (event == RUN_TIMEOUT && !is_frozen(capture) &&
		 policy_status(capture->policy).state == APMU_POLICY_RUNNING);
	return event;
}

static enum run_event follow(struct capture *capture)
{
	if (capture->defer)
		return wait_without_reading(capture);
	return follow_records(&capture->run, capture->policy, print_capture, capture);
}

static int capture_main(int argc, char **argv)
{
	static const struct apmu_param request = { "request", 1 };
	struct capture capture = { .output = "-" };
	int status;

	parse_options(&capture, argc, argv);
	load(&capture);
	redirect_output(capture.output);
	run_start(&capture.run);
	if (!capture.json)
		print_csv_header(&capture.events);
	flush_output();

	while (follow(&capture) == RUN_SIGUSR1)
		check(apmu_policy_update(capture.policy, &request, 1, 0));
	stop_policy(capture.policy);
	drain_records(capture.policy, print_capture, &capture);
	status = run_finish(&capture.run);
	check_not_evicted(capture.policy);

	if (capture.overwritten)
		warnx("%ju of %ju captures were overwritten before they were read",
		      (uintmax_t)capture.overwritten, (uintmax_t)capture.next_sequence);
	return status;
}

const struct verb capture_verb = {
	.name = "capture",
	.summary = "sample up to 16 counters together, as CSV or JSON",
	.usage = usage,
	.main = capture_main,
};
