// SPDX-License-Identifier: GPL-2.0-only
/* apmu list: the loaded policies and what they cost. */
#include "device.h"
#include "options.h"

static const struct column columns[] = {
	{ "id", "ID", false },
	{ "name", "NAME", true },
	{ "state", "STATE", true },
	{ "owner", "OWNER", true },
	{ "pid", "PID", false },
	{ "period_cycles", "PERIOD", false },
	{ "runs", "RUNS", false },
	{ "mean_cycles", "MEAN CYCLES", false },
	{ "worst_cycles", "WORST", false },
	{ "records", "RECORDS", false },
	{ "lost_records", "LOST", false },
	{ "counters", "COUNTERS", true },
	{}
};

static void print_as_text(json_object *rows)
{
	print_table(rows, columns);
	for (size_t i = 0; i < length_of(rows); i++) {
		json_object *row = json_object_array_get_idx(rows, i);

		if (json_object_get_string_len(json_object_object_get(row, "reason")))
			print_line("Policy %s: %s", text_of(row, "id"), text_of(row, "reason"));
	}
}

static int list_main(int argc, char **argv)
{
	json_object *rows = json_object_new_array();
	bool json = parse_json_option(argc, argv);
	struct apmu_policy_status status = {};

	expect_no_arguments(argc, argv);
	while (check(apmu_device_next_policy(device(), status.id, &status, sizeof(status))))
		append(rows, status_to_json(&status));

	if (json)
		print_json(rows);
	else if (length_of(rows))
		print_as_text(rows);
	else
		puts("No policy is loaded.");
	return EXIT_SUCCESS;
}

const struct verb list_verb = {
	.name = "list",
	.summary = "list the loaded policies",
	.usage = "Usage: apmu list [--json]\n"
		 "List the loaded policies, with their runs, the mean and worst cycles of a run,\n"
		 "and the records that they emitted and lost.\n",
	.main = list_main,
};
