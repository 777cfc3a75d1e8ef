// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "budget/saved_protect.h"
#include "budget/settings.h"
#include "common/device.h"
#include "common/options.h"

#define PROTECT		"protect"

/* One copy that is to be loaded. */
struct wanted {
	struct apmu_load_options options;
	struct apmu_param params[APMU_MAX_FIELDS];
	struct apmu_event_spec events[APMU_MAX_EVENTS];
	uint32_t id;
};

static const struct apmu_image *protect_image(void)
{
	static struct apmu_image *image;

	if (!image)
		image = check_pointer(apmu_image_open(PROTECT));
	return image;
}

/* Finds the next running copy after the policy in @status. */
static bool next_copy(struct apmu_policy_status *status)
{
	while (check(apmu_device_next_policy(device(), status->id, status, sizeof(*status))))
		if (status->state == APMU_POLICY_RUNNING && !strcmp(status->name, PROTECT) &&
		    status->state_size == apmu_image_get_header(protect_image())->state.size)
			return true;
	return false;
}

static json_object *read_params(struct apmu_policy *policy, size_t size)
{
	json_object *params = json_object_new_object();
	const struct apmu_image_field *field;
	void *state = malloc(size);
	uint64_t value;

	if (!state)
		err(EXIT_FAILURE, NULL);
	check(apmu_policy_snapshot(policy, 0, state, size));
	for (unsigned int i = 0; (field = apmu_image_get_field(protect_image(), i)); i++)
		if (field->kind == APMU_FIELD_PARAM &&
		    !apmu_field_read(field, 0, state, size, &value))
			put_number(params, field->name, value);
	free(state);
	return params;
}

static json_object *read_events(struct apmu_policy *policy)
{
	struct apmu_event_spec specs[APMU_MAX_EVENTS];
	int nr = check(apmu_policy_get_events(policy, specs, ARRAY_SIZE(specs)));
	json_object *events = json_object_new_array();
	char text[APMU_TEXT_SIZE];

	for (int i = 0; i < nr; i++) {
		snprintf(text, sizeof(text), "apmu/config=%#llx,config1=%#llx,config2=%#llx/",
			 specs[i].config, specs[i].config1, specs[i].config2);
		append(events, json_object_new_string(text));
	}
	return events;
}

static json_object *read_copy(const struct apmu_policy_status *status)
{
	struct apmu_policy *policy = check_pointer(apmu_policy_open(device(), status->id));
	json_object *copy = json_object_new_object();

	put_list(copy, "throttle", status->throttle_cpus);
	put_number(copy, "period_cycles", status->period);
	put(copy, "params", read_params(policy, status->state_size));
	put(copy, "events", read_events(policy));
	apmu_policy_close(policy);
	return copy;
}

/* Anyone may read this file, while only root may ask the device. */
static bool policies_may_stall(void)
{
	return *resctrl_read(NULL, "info/policy_cpus_list");
}

json_object *read_protect(void)
{
	json_object *copies = json_object_new_array();
	struct apmu_policy_status status = {};

	while (policies_may_stall() && next_copy(&status))
		append(copies, read_copy(&status));
	return copies;
}

static void prepare_params(struct wanted *wanted, json_object *params)
{
	json_object_iter item;

	json_object_object_foreachC(params, item) {
		struct apmu_param *param = &wanted->params[wanted->options.nr_params];

		if (wanted->options.nr_params++ == ARRAY_SIZE(wanted->params))
			errx(EXIT_FAILURE, PROTECT " has too many parameters");
		snprintf(param->name, sizeof(param->name), "%s", item.key);
		param->value = parse_number(item.key, json_object_get_string(item.val), 0,
					    UINT64_MAX);
	}
}

static void prepare(struct wanted *wanted, json_object *copy)
{
	json_object *events = json_object_object_get(copy, "events");
	struct apmu_load_options *options = &wanted->options;

	*options = (struct apmu_load_options)APMU_LOAD_OPTIONS(.params = wanted->params);
	options->throttle_cpus = parse_cpus("\"throttle\"", text_of(copy, "throttle"));
	if (json_object_object_get(copy, "period_cycles"))
		options->period = parse_number("\"period_cycles\"", text_of(copy, "period_cycles"),
					       1, UINT32_MAX);
	if (json_object_object_get(copy, "params"))
		prepare_params(wanted, json_object_object_get(copy, "params"));
	for (size_t i = 0; i < length_of(events); i++) {
		const char *text = json_object_get_string(json_object_array_get_idx(events, i));

		options->events = wanted->events;
		options->nr_events +=
			check(apmu_events_parse(NULL, text, wanted->events + options->nr_events,
						NULL, APMU_MAX_EVENTS - options->nr_events));
	}
	check(apmu_policy_check(device(), protect_image(), options));
	options->flags = APMU_LOAD_DETACH;
}

static int load(struct wanted *wanted)
{
	struct apmu_policy *policy = apmu_policy_load(device(), protect_image(), &wanted->options);

	if (!policy)
		return -1;
	wanted->id = apmu_policy_id(policy);
	apmu_policy_close(policy);
	return 0;
}

/* The old copies go last, so that a refusal can leave everything as it was. */
static void swap_copies(json_object *setup, struct wanted *wanted, size_t nr)
{
	struct apmu_policy_status status = {};
	size_t loaded = 0;

	while (loaded < nr && !load(&wanted[loaded]))
		loaded++;
	if (loaded < nr || apply_setup(setup, APMU_BUDGET_REPLACE)) {
		warnx("%s", apmu_error());
		while (loaded--)
			check(apmu_policy_unload(device(), wanted[loaded].id));
		exit(EXIT_FAILURE);
	}

	while (next_copy(&status) && (!nr || status.id < wanted[0].id))
		check(apmu_policy_unload(device(), status.id));
}

/*
 * Policies and budgets take separate calls. A process in a session of its own makes
 * them, and so finishes even if the command or its process group is killed.
 */
static void swap_copies_apart(json_object *setup, struct wanted *wanted, size_t nr)
{
	sigset_t all;
	pid_t child;
	int status;

	signal(SIGCHLD, SIG_DFL);
	child = fork();
	if (!child) {
		sigfillset(&all);
		sigprocmask(SIG_BLOCK, &all, NULL);
		setsid();
		swap_copies(setup, wanted, nr);
		exit(EXIT_SUCCESS);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		err(EXIT_FAILURE, "cannot run a process");
	if (WIFSIGNALED(status))
		errx(EXIT_FAILURE, "the restoring process was killed; see 'apmu list'");
	if (status)
		exit(EXIT_FAILURE);
}

void restore_with_protect(json_object *setup)
{
	json_object *copies = json_object_object_get(setup, PROTECT);
	size_t nr = length_of(copies);
	struct wanted *wanted;

	if (!copies || json_object_equal(copies, read_protect())) {
		check(apply_setup(setup, APMU_BUDGET_REPLACE));
		return;
	}

	wanted = calloc(nr + 1, sizeof(*wanted));
	if (!wanted)
		err(EXIT_FAILURE, NULL);
	for (size_t i = 0; i < nr; i++)
		prepare(&wanted[i], json_object_array_get_idx(copies, i));
	swap_copies_apart(setup, wanted, nr);
	free(wanted);
}
