// SPDX-License-Identifier: GPL-2.0-only
/* apmu budget show. */
#include <string.h>

#include "budget/actions.h"
#include "budget/monitoring_groups.h"
#include "budget/settings.h"
#include "common/options.h"

static const struct column columns[] = {
	{ "name", "GROUP", true },
	{ "cpus", "CPUS", true },
	{ "/limits/ACT", "ACT %", false },
	{ "/limits/MB", "MB MiB/s", false },
	{ "/limits/MBR", "MBR", false },
	{ "/limits/MBW", "MBW", false },
	{ "/limits/L3", "L3", false },
	{ "mode", "MODE", true },
	{ "burst_us", "BURST us", false },
	{ "throttle_count", "STALLS", false },
	{ "throttle_time_us", "STALLED us", false },
	{ "tasks", "TASKS", false },
	{ "critical", "CRITICAL", false },
	{}
};

static const struct column monitoring_columns[] = {
	{ "name", "MONITORING GROUP", true },
	{ "cpus", "CPUS", true },
	{ "tasks", "TASKS", false },
	{}
};

static void print_hushed(json_object *groups)
{
	bool any = false;

	for_each_item(group, groups) {
		if (!number_of(group, "hush") || number_of(group, "critical"))
			continue;
		fputs(any ? ", " : "Hushed: ", out);
		print_text(text_of(group, "name"));
		any = true;
	}
	if (any)
		putc('\n', out);
}

static void print_critical(json_object *group)
{
	bool automatic = !number_of(group, "lead_us");

	fputs("Critical: ", out);
	print_text(text_of(group, "name"));
	if (number_of(group, "deadline_us"))
		fprintf(out, ", deadline %.0f us", number_of(group, "deadline_us"));
	if (number_of(group, "slack_us"))
		fprintf(out, ", slack %.0f us", number_of(group, "slack_us"));
	print_line(", lead %s%s, job limit %s us", automatic ? "auto" : text_of(group, "lead_us"),
		   automatic ? "" : " us", text_of(group, "job_limit_us"));
}

static void print_cgroups(json_object *group)
{
	for_each_item(path, json_object_object_get(group, "cgroups"))
		print_line("Cgroup: %s is in %s", json_object_get_string(path),
			   text_of(group, "name"));
}

static void print_as_text(json_object *setup)
{
	json_object *monitoring = json_object_object_get(setup, "monitoring_groups");

	print_table(groups_of(setup), columns);
	if (length_of(monitoring))
		print_table(monitoring, monitoring_columns);
	for_each_item(group, groups_of(setup))
		print_cgroups(group);
	for_each_item(group, groups_of(setup))
		if (number_of(group, "critical"))
			print_critical(group);
	print_hushed(groups_of(setup));
	print_line("Regulator: %s", text_of(setup, "enforcement"));
}

void do_show(int argc, char **argv)
{
	bool json = parse_json_option(argc, argv);
	char *name = next_argument(argc, argv);
	json_object *setup;

	expect_no_arguments(argc, argv);
	setup = read_setup_with_usage();
	if (name) {
		json_object *group = json_object_get(existing_group(setup, name));

		append(put(setup, "groups", json_object_new_array()), group);
	}
	put(setup, "monitoring_groups", read_monitoring_groups(setup));
	for_each_item(group, groups_of(setup))
		put(group, "cgroups", list_cgroups(group));
	if (!json) {
		print_as_text(setup);
		return;
	}

	for_each_item(group, groups_of(setup))
		if (!is_default(group))
			put_text(group, "origin", resctrl_read(text_of(group, "name"), "origin"));
	print_json(setup);
}
