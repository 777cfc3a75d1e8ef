// SPDX-License-Identifier: GPL-2.0-only
/* apmu budget clear and unshield. */
#include <string.h>

#include "budget/actions.h"
#include "budget/monitoring_groups.h"
#include "budget/settings.h"
#include "budget/shield.h"
#include "budget/shield_record.h"
#include "common/device.h"
#include "common/options.h"

/* Returns false if the group has no shield. */
static bool unshield(char *typed, bool delete)
{
	json_object *setup, *record, *group;

	record_lock();
	setup = read_setup();
	record = record_load(setup);
	group = lookup_group(setup, typed) ?: lookup_group(record, typed);
	if (!group || !find_group(groups_of(record), text_of(group, "name")))
		return false;
	lift_shield(setup, record, text_of(group, "name"), delete);
	return true;
}

void do_unshield(int argc, char **argv)
{
	char *name = only_argument(argc, argv);

	if (!name)
		usage_error("name the group whose shield is to end");
	if (!unshield(name, false))
		errx(EXIT_FAILURE,
		     "'apmu budget shield' has not shielded '%s'; 'apmu budget clear' deletes a group",
		     text_of(existing_group(read_setup(), name), "name"));
}

static json_object *lift_default_group(json_object *setup)
{
	static const char * const settings[][2] = {
		{ "cache_mode", "shareable" }, { "mode", "strict" }, { "enforcer", "interrupt" },
		{ "critical", "0" }, { "burst_us", "auto" }, { "hush", "0" }, { "lead_us", "0" },
		{ "slack_us", "0" }, { "deadline_us", "0" },
	};
	json_object *change = new_change(), *lifted = group_at(groups_of(change), DEFAULT_GROUP);
	json_object *top = find_group(groups_of(setup), DEFAULT_GROUP);

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		put_setting(lifted, settings[i][0], settings[i][1]);
	if (*cgroups_of(top))
		put_setting(lifted, "cgroups", "");
	lift_other_limits(object_at(lifted, "limits"), object_at(top, "limits"));
	return change;
}

static void say_what_stays(json_object *group)
{
	warnx("'%s' stays, as it was made through the resctrl filesystem; name it to clear it",
	      text_of(group, "name"));
}

static void clear_all(void)
{
	json_object *setup = read_setup(), *record = record_load(setup);
	json_object *change = lift_default_group(setup), *monitoring;

	check(apply_setup(change, APMU_BUDGET_REPLACE));
	replace_shields(change, record, record_new());

	monitoring = read_monitoring_groups(change);
	for_each_item(group, monitoring) {
		if (strcmp(text_of(group, "origin"), "filesystem"))
			check(apmu_budget_delete(0, text_of(group, "name")));
		else
			say_what_stays(group);
	}
	setup = read_setup();
	for_each_item(group, groups_of(setup))
		if (!is_default(group))
			say_what_stays(group);
}

static void clear_one(char *typed)
{
	json_object *setup = read_setup(), *group = NULL;
	const char *name;

	if (strchr(typed, '/'))
		group = find_group(read_monitoring_groups(setup), trim(typed));
	group = group ?: existing_group(setup, typed);
	name = text_of(group, "name");
	if (is_default(group))
		check(apply_setup(lift_default_group(setup), 0));
	else if (!find_group(groups_of(record_load(setup)), name) || !unshield(typed, true))
		check(apmu_budget_delete(0, name));
}

void do_clear(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		OPTION_HELP, {}
	};
	bool all = false;

	while (next_option(argc, argv, "ah", options) != -1)
		all = true;
	if (argc - optind != !all)
		usage_error("name one group to clear, or give --all");

	if (all)
		clear_all();
	else
		clear_one(argv[optind]);
}
