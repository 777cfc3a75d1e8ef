// SPDX-License-Identifier: GPL-2.0-only
/* apmu load: run any policy, and show its records and state by the names that it gives them. */
#include <string.h>

#include "common/device.h"
#include "common/options.h"
#include "policy/fields.h"

static const char usage[] =
"Usage: apmu load POLICY [NAME=VALUE]... [OPTION]... [-- COMMAND [ARG]...]\n"
"Run a policy and print its records, then its state, until COMMAND ends, the time\n"
"is up or you interrupt it. POLICY is a .apmu file or a shipped policy's name, and\n"
"NAME=VALUE sets one of its parameters.\n"
"\n"
"  -e, --event EVENTS   give it these events, written as for perf stat\n"
"  -P, --period PERIOD  run its period hook this often: cycles, or such as 1ms\n"
"  -T, --throttle CPUS  let it throttle these CPUs, such as 1-3\n"
"  -b, --buffer N       keep at least N records for the reader\n"
"  -t, --time TIME      stop after this long: seconds, or such as 50ms\n"
"  -d, --detach         print its id and leave it running, until 'apmu unload'\n"
"  -a, --attach ID|NAME set the parameters of this running copy of POLICY, and\n"
"                       follow it without stopping it\n"
"  -c, --check          only check it, and show its time limits and parameters\n"
"  -m, --monotonic      give each record's time in seconds of CLOCK_MONOTONIC\n"
"  -o, --output FILE    write to FILE\n"
"  -j, --json           print a JSON object a line\n";

static const struct option long_options[] = {
	{ "event",     required_argument, NULL, 'e' },
	{ "period",    required_argument, NULL, 'P' },
	{ "throttle",  required_argument, NULL, 'T' },
	{ "buffer",    required_argument, NULL, 'b' },
	{ "time",      required_argument, NULL, 't' },
	{ "detach",    no_argument,       NULL, 'd' },
	{ "attach",    required_argument, NULL, 'a' },
	{ "check",     no_argument,       NULL, 'c' },
	{ "monotonic", no_argument,       NULL, 'm' },
	{ "output",    required_argument, NULL, 'o' },
	OPTION_JSON, OPTION_HELP, {}
};

static const struct column param_columns[] = {
	{ "name", "PARAMETER", true },
	{ "default", "DEFAULT", false },
	{ "min", "LEAST", false },
	{ "max", "GREATEST", false },
	{}
};

struct load {
	struct apmu_image *image;
	struct apmu_load_options options;
	struct apmu_param params[APMU_MAX_FIELDS];
	struct event_list events;
	struct run run;
	const char *output;
	uint32_t attach;
	bool check, json, monotonic;
	/* Pairs a cycle with CLOCK_MONOTONIC. */
	struct apmu_policy_status origin;
};

static void add_param(struct load *load, char *text)
{
	struct apmu_param *param = &load->params[load->options.nr_params];
	const char *name = trim(strsep(&text, "="));
	const struct apmu_image_field *field;

	if (!text)
		usage_error("'%s' is not NAME=VALUE; a command goes after '--'", name);
	field = apmu_image_find_field(load->image, APMU_FIELD_PARAM, name);
	if (!field)
		usage_error("the policy has no parameter '%s'; --check lists them", name);
	if (load->options.nr_params++ == ARRAY_SIZE(load->params))
		usage_error("there are more than %zu parameters", ARRAY_SIZE(load->params));
	memcpy(param->name, field->name, sizeof(param->name));
	if (field->flags & APMU_FIELD_SIGNED)
		param->value = parse_signed(field->name, text, field->min, field->max);
	else
		param->value = parse_number(field->name, text, field->min, field->max);
}

static void check_combination(const struct load *load)
{
	const struct apmu_load_options *options = &load->options;

	if (!load->image)
		usage_error("name a policy");
	if (load->check + !!load->attach + !!options->flags > 1)
		usage_error("give only one of --check, --detach and --attach");
	if ((load->check || options->flags) && (load->run.limit_ns || load->run.command[0]))
		usage_error("--check and --detach return at once, so they take no time or command");
	if (load->attach && (options->nr_events || options->throttle_cpus || options->ring_records))
		usage_error("a running policy keeps its events, CPUs and buffer");
}

static void parse_options(struct load *load, int argc, char **argv)
{
	struct apmu_load_options *options = &load->options;
	int option;

	while ((option = next_option(argc, argv, "-e:P:T:b:t:da:cmo:jh", long_options)) != -1) {
		switch (option) {
		case 'e':
			parse_events(&load->events, NULL, optarg);
			options->events = load->events.specs;
			options->nr_events = load->events.nr;
			break;
		case 'P':
			options->period = parse_cycles("--period", optarg, device_info()->clock_hz,
						       UINT32_MAX);
			break;
		case 'T':
			options->throttle_cpus |= parse_cpus("--throttle", optarg);
			break;
		case 'b':
			options->ring_records = parse_number("--buffer", optarg, 1, UINT16_MAX);
			break;
		case 't':
			load->run.limit_ns = parse_time("--time", optarg, NS_PER_SECOND);
			break;
		case 'd':
			options->flags = APMU_LOAD_DETACH;
			break;
		case 'a':
			load->attach = find_policy(optarg);
			break;
		case 'c':
			load->check = true;
			break;
		case 'm':
			load->monotonic = true;
			break;
		case 'o':
			load->output = optarg;
			break;
		case 'j':
			load->json = true;
			break;
		default:
			if (load->image)
				add_param(load, optarg);
			else
				load->image = check_pointer(apmu_image_open(optarg));
		}
	}
	load->run.command = argv + optind;
	check_combination(load);
}

/* For a policy that names no member of its records. */
static json_object *words_to_json(const struct apmu_record *record)
{
	const struct apmu_image_field words = { .size = sizeof(uint32_t), .count = UINT32_MAX };

	return field_to_json(&words, record->data, record->size);
}

static bool print_record(const struct apmu_record *record, void *context)
{
	const struct load *load = context;
	json_object *object = json_object_new_object(), *data;
	/* A policy that had ended before we could look has no origin. */
	uint64_t ns = load->origin.time_ns ? monotonic_ns(&load->origin, record->time) : 0;
	char title[64];

	put_number(object, "sequence", record->sequence);
	put(object, "time_ns", ns ? json_object_new_uint64(ns) : NULL);
	put_number(object, "cycle", record->time);
	data = put(object, "record",
		   fields_to_json(load->image, APMU_FIELD_RECORD, record->data, record->size));
	if (!json_object_object_length(data) && record->size)
		put(data, "words", words_to_json(record));

	if (load->monotonic && ns)
		snprintf(title, sizeof(title), "%6llu at %llu.%09llu s:", record->sequence,
			 ns / NS_PER_SECOND, ns % NS_PER_SECOND);
	else
		snprintf(title, sizeof(title), "%6llu at cycle %llu:", record->sequence,
			 record->time);
	if (load->json)
		print_json(object);
	else
		print_pairs(title, data);
	json_object_put(object);
	return true;
}

static void print_summary(const struct load *load, struct apmu_policy *policy)
{
	struct apmu_policy_status status = policy_status(policy);
	json_object *object = json_object_new_object(), *totals;

	put_state(object, policy, load->image);
	totals = put(object, "policy", status_to_json(&status));
	if (load->json) {
		print_json(object);
		return;
	}
	print_state(object);
	fprintf(out, "%llu runs, mean %s and worst %u cycles; %llu records, %llu lost\n",
		status.runs, text_of(totals, "mean_cycles"), status.worst_cycles, status.records,
		status.lost_records);
}

static json_object *limits_to_json(const struct apmu_image_header *header)
{
	static const char * const names[APMU_NR_HOOKS] = APMU_HOOK_NAMES;
	json_object *limits = json_object_new_object();

	for (int hook = 0; hook < APMU_NR_HOOKS; hook++) {
		uint32_t own = header->limits[hook] ?: APMU_DEFAULT_LIMIT(hook);

		if (header->hooks[hook])
			put_number(limits, names[hook],
				   header->sandbox ? own : device_info()->hook_limit);
	}
	return limits;
}

static void describe(const struct load *load)
{
	const struct apmu_image_header *header = apmu_image_get_header(load->image);
	json_object *object = json_object_new_object(), *limits, *rows;
	const struct apmu_image_field *field;

	put_text(object, "name", header->name);
	put_number(object, "code_bytes", header->code.size);
	put_number(object, "state_bytes", header->state.size);
	put(object, "verified", json_object_new_boolean(header->sandbox));
	limits = put(object, "limit_cycles", limits_to_json(header));
	rows = put(object, "params", json_object_new_array());
	for (unsigned int i = 0; (field = apmu_image_get_field(load->image, i)); i++) {
		json_object *row;

		if (field->kind != APMU_FIELD_PARAM)
			continue;
		row = append(rows, json_object_new_object());
		put_text(row, "name", field->name);
		put(row, "default", field_to_json(field, (void *)header + header->state.offset,
						  header->state.size));
		put(row, "min", value_to_json(field, field->min));
		put(row, "max", value_to_json(field, field->max));
	}
	if (load->json) {
		print_json(object);
		return;
	}
	fprintf(out, "Policy %s is valid: %u bytes of code and %u of state.\n", header->name,
		header->code.size, header->state.size);
	print_line(header->sandbox ? "It is verified to stay in its sandbox." :
				     "It is not sandboxed, so it can hang the PE.");
	print_pairs("Time limits in cycles:", limits);
	if (json_object_array_length(rows))
		print_table(rows, param_columns);
}

static struct apmu_policy *attach(const struct load *load)
{
	const struct apmu_image_header *header = apmu_image_get_header(load->image);
	struct apmu_policy *policy = check_pointer(apmu_policy_open(device(), load->attach));
	struct apmu_policy_status status = policy_status(policy);

	if (strcmp(status.name, header->name) || status.state_size != header->state.size)
		errx(EXIT_FAILURE, "policy %u, %s, was loaded from another file", status.id,
		     status.name);
	if (load->options.nr_params || load->options.period)
		check(apmu_policy_update(policy, load->params, load->options.nr_params,
					 load->options.period));
	return policy;
}

static int follow(struct load *load, struct apmu_policy *policy)
{
	int status;

	load->origin = policy_status(policy);
	run_start(&load->run);
	while (follow_records(&load->run, policy, print_record, load) != RUN_OVER)
		check(apmu_policy_update(policy, NULL, 0, 0));
	if (!load->attach) {
		stop_policy(policy);
		drain_records(policy, print_record, load);
	}
	status = run_finish(&load->run);
	print_summary(load, policy);
	check_not_evicted(policy);
	return status;
}

static int load_main(int argc, char **argv)
{
	struct load load = { .options = APMU_LOAD_OPTIONS(.params = load.params), .output = "-" };
	struct apmu_policy_status status;
	struct apmu_policy *policy;

	parse_options(&load, argc, argv);
	check(load.attach ? 0 : apmu_policy_check(device(), load.image, &load.options));
	redirect_output(load.output);
	if (load.check) {
		describe(&load);
		return EXIT_SUCCESS;
	}

	policy = load.attach ? attach(&load) :
		 check_pointer(apmu_policy_load(device(), load.image, &load.options));
	if (!(load.options.flags & APMU_LOAD_DETACH))
		return follow(&load, policy);

	status = policy_status(policy);
	if (load.json)
		print_json(status_to_json(&status));
	else
		fprintf(out, "%u\n", status.id);
	check_not_evicted(policy);
	return EXIT_SUCCESS;
}

const struct verb load_verb = {
	.name = "load",
	.summary = "run a policy on the processing element",
	.usage = usage,
	.main = load_main,
};
