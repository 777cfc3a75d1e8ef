// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "budget/settings.h"
#include "budget/shield.h"
#include "budget/shield_record.h"
#include "budget/threads.h"
#include "common/device.h"
#include "common/options.h"

/* What the default group has while a job outlasts its hush: enough for a usable shell. */
#define YIELD_ACTIVITY	50

/**
 * struct plan - a change in the making
 * @setup: as it will be
 * @change: what differs from now
 * @record: as it will be
 */
struct plan {
	json_object *setup, *change, *record;
};

static struct plan begin_plan(json_object *setup, json_object *record)
{
	return (struct plan){ copy_of(setup), new_change(), record };
}

static json_object *planned(const struct plan *plan, const char *name)
{
	return find_group(groups_of(plan->setup), name);
}

static void set(struct plan *plan, json_object *group, const char *setting, const char *value)
{
	const char *now = setting_of(group, setting);

	if (now && !strcmp(now, value))
		return;
	put_setting(group_at(groups_of(plan->change), text_of(group, "name")), setting, value);
	put_setting(group, setting, value);
}

/* A setting that shields change twice is put back to its first value. */
static void set_and_record(struct plan *plan, const char *shield, json_object *group,
			   const char *setting, const char *value)
{
	const char *name = text_of(group, "name"), *before = setting_of(group, setting);
	json_object *change = find_change(plan->record, name, setting);

	if (change) {
		put_text(change, "after", value);
		if (shield)
			put_text(change, "shield", shield);
	} else if (before) {
		add_change(plan->record, shield, name, setting, before, value);
	}
	set(plan, group, setting, value);
}

static void set_ways(struct plan *plan, const char *shield, json_object *group, uint32_t ways)
{
	char text[16];

	snprintf(text, sizeof(text), "%x", ways);
	set_and_record(plan, shield, group, "L3", text);
}

static void set_cpus(struct plan *plan, json_object *group, uint64_t cpus)
{
	/* The default group has whatever the others leave. */
	if (!is_default(group))
		set(plan, group, "cpus", list_of(cpus));
}

static bool is_exclusive(json_object *group)
{
	return !strcmp(text_of(group, "cache_mode"), "exclusive");
}

/* Gives @group the ways that it had before any shield, less those that are another's own. */
static void share_ways(struct plan *plan, json_object *group)
{
	json_object *change = find_change(plan->record, text_of(group, "name"), "L3");
	uint32_t ways = change ? strtoul(text_of(change, "before"), NULL, 16) : ways_of(group);

	if (!ways)
		return;
	for_each_item(other, groups_of(plan->setup))
		if (other != group && (is_shielded(plan->record, other) || is_exclusive(other)))
			ways &= ~ways_of(other);
	set_ways(plan, NULL, group, ways ?: ways_of(planned(plan, DEFAULT_GROUP)));
}

static void put_under_shields(struct plan *plan, json_object *group)
{
	if (!number_of(group, "critical"))
		set_and_record(plan, NULL, group, "hush", "1");
	share_ways(plan, group);
}

/* Returns a group that @ways cannot be taken from, or NULL. */
static json_object *owner_of(const struct plan *plan, json_object *shielded, uint32_t ways)
{
	uint32_t common = ways_of(planned(plan, DEFAULT_GROUP));

	for_each_item(other, groups_of(plan->setup)) {
		/* A critical group that has all of the default group's ways has chosen none. */
		bool has_chosen = number_of(other, "critical") && common & ~ways_of(other);

		if (other != shielded && !is_default(other) && ways & ways_of(other) &&
		    (has_chosen || is_exclusive(other)))
			return other;
	}
	return NULL;
}

/* The lower half of those that the default group can give. */
static uint32_t pick_ways(const struct plan *plan, json_object *shielded)
{
	uint32_t common = ways_of(planned(plan, DEFAULT_GROUP)), spare = 0, ways = 0;

	for (uint32_t way = 1; way; way <<= 1)
		if (common & way && !owner_of(plan, shielded, way))
			spare |= way;
	for (int left = __builtin_popcount(spare) / 2; left; left--) {
		ways |= spare & -spare;
		spare &= spare - 1;
	}
	if (!ways)
		errx(EXIT_FAILURE,
		     "'" DEFAULT_GROUP "' has no ways to spare: give other shields fewer with L3=");
	return ways;
}

static uint32_t typed_ways(const struct plan *plan, json_object *shielded, const char *text)
{
	char *end;
	unsigned long ways = strtoul(text, &end, 16);
	json_object *owner = owner_of(plan, shielded, ways);

	if (*end || !ways || ways & ~(unsigned long)all_ways())
		usage_error("L3 takes a hexadecimal mask within %x, not '%s'", all_ways(), text);
	if (owner)
		errx(EXIT_FAILURE, "the ways %lx belong to '%s'", ways & ways_of(owner),
		     text_of(owner, "name"));
	if (!(ways_of(planned(plan, DEFAULT_GROUP)) & ~ways))
		errx(EXIT_FAILURE, "L3=%lx would leave '" DEFAULT_GROUP "' no way", ways);
	return ways;
}

static void give_ways(struct plan *plan, json_object *shielded, const char *typed)
{
	uint32_t ways = ways_of(shielded), common = ways_of(planned(plan, DEFAULT_GROUP));

	if (!common && typed)
		errx(EXIT_FAILURE, "this chip's LLC has no way masks, so L3 cannot be set");
	if (!common)
		return;

	if (typed)
		ways = typed_ways(plan, shielded, typed);
	else if (!ways || ways & common || owner_of(plan, shielded, ways))
		ways = pick_ways(plan, shielded);
	set_ways(plan, text_of(shielded, "name"), shielded, ways);
}

/* The CPUs of all groups but the default one and @except. */
static uint64_t grouped_cpus(const struct plan *plan, json_object *except)
{
	uint64_t cpus = 0;

	for_each_item(group, groups_of(plan->setup))
		if (group != except)
			cpus |= cpus_of(group);
	return cpus;
}

static void give_cpus(struct plan *plan, json_object *shielded, uint64_t cpus)
{
	for_each_item(group, groups_of(plan->setup)) {
		uint64_t had = is_default(group) ? ~grouped_cpus(plan, NULL) : cpus_of(group);
		uint64_t lost = had & (group == shielded ? ~cpus : cpus);

		if (lost)
			add_change(plan->record, text_of(shielded, "name"), text_of(group, "name"),
				   "cpus", list_of(lost), NULL);
	}
	set_cpus(plan, shielded, cpus);
}

/* With tasks in groups, ACT takes three counters and a doorbell for each CPU, and the PE one. */
static bool activity_fits(json_object *shielded, json_object *places)
{
	return (!length_of(places) && !*cgroups_of(shielded)) ||
	       4 * sysconf(_SC_NPROCESSORS_CONF) + 1 <= device_info()->nr_counters;
}

static void give_yield_budget(struct plan *plan, bool by_activity)
{
	json_object *top = planned(plan, DEFAULT_GROUP);
	const char *resource = by_activity ? "ACT" : "MB";
	double budget = YIELD_ACTIVITY;
	char text[32];

	if (has_budget(top) || number_of(top, "critical"))
		return;
	if (!by_activity)
		budget *= sustained_read_bytes(plan->setup) / MIB / 100;
	snprintf(text, sizeof(text), "%.0f",
		 ceil(fmax(budget, least_budget(DEFAULT_GROUP, resource))));
	set_and_record(plan, NULL, top, "mode", "yield");
	set_and_record(plan, NULL, top, resource, text);
}

static void record_threads(json_object *record, const char *name, json_object *places)
{
	json_object *threads = object_at(record, "threads");
	json_object *list = json_object_object_get(threads, name) ?:
			    put(threads, name, json_object_new_array());

	for_each_item(place, places)
		append(list, json_object_get(place));
}

json_object *plan_shield(json_object *setup, json_object *record, json_object *wanted,
			 json_object *places, bool try_activity)
{
	struct plan plan = begin_plan(setup, record);
	const char *name = text_of(wanted, "name");
	bool is_new = !planned(&plan, name);
	json_object *shielded = group_at(groups_of(plan.setup), name);
	json_object_iter typed;

	if (!is_shielded(record, shielded)) {
		record_forget(record, name);
		put_number(group_at(groups_of(record), name), "created", is_new);
		set_and_record(&plan, name, shielded, "hush", "0");
	}
	record_threads(record, name, places);
	give_ways(&plan, shielded, setting_of(wanted, "L3"));
	set_and_record(&plan, name, shielded, "critical", "1");
	json_object_object_foreachC(wanted, typed) {
		if (!strcmp(typed.key, "cpus"))
			give_cpus(&plan, shielded, cpus_of(wanted));
		else if (!strcmp(typed.key, "cgroups"))
			set(&plan, shielded, typed.key, setting_of(wanted, typed.key));
		else if (strcmp(typed.key, "name") && strcmp(typed.key, "limits"))
			set_and_record(&plan, name, shielded, typed.key,
				       setting_of(wanted, typed.key));
	}

	for_each_item(group, groups_of(plan.setup))
		if (!is_shielded(record, group))
			put_under_shields(&plan, group);
	give_yield_budget(&plan, try_activity && activity_fits(shielded, places));
	return plan.change;
}

/* Only the driver knows which paths mean one cgroup, so this reads what it has made of them. */
void record_cgroups(json_object *before, json_object *record, const char *name)
{
	json_object *now = read_setup();

	for_each_item(group, groups_of(now)) {
		const char *owner = text_of(group, "name");
		const char *had = cgroups_of(find_group(groups_of(before), owner));
		json_object *change = find_change(record, owner, "cgroups");

		if (change)
			put_text(change, "after", cgroups_of(group));
		else if (strcmp(had, cgroups_of(group)))
			add_change(record, name, owner, "cgroups", had, cgroups_of(group));
	}
	json_object_put(now);
}

/* A CPU that a third group has taken since stays there. */
static void return_cpus(struct plan *plan, json_object *shielded, json_object *change)
{
	json_object *former = planned(plan, text_of(change, "name"));
	uint64_t cpus = 0;

	scan_cpus(text_of(change, "before"), &cpus);
	cpus &= ~grouped_cpus(plan, shielded);
	if (shielded)
		set_cpus(plan, shielded, cpus_of(shielded) & ~cpus);
	set_cpus(plan, former, cpus_of(former) | cpus);
}

/* Undoes the changes of @shield, or with NULL those that all shields need, the latest first. */
static void undo_changes(struct plan *plan, const char *shield)
{
	for (size_t i = length_of(changes_of(plan->record)); i--;) {
		json_object *change = item_at(changes_of(plan->record), i);
		json_object *group = planned(plan, text_of(change, "name"));
		const char *setting = text_of(change, "setting");

		if (!group || !is_change_of(change, shield))
			continue;
		/* A budget that the user chose for yield mode must not become a strict one. */
		if (!shield && !strcmp(setting, "mode") && has_budget(group))
			continue;

		if (!strcmp(setting, "cpus"))
			return_cpus(plan, shield ? planned(plan, shield) : NULL, change);
		else if (!strcmp(setting, "L3"))
			json_object_object_del(change, "shield");
		else
			set(plan, group, setting, setting_of(change, "before"));
	}
}

/* Ways depend on the shields that are left, so undo_changes() leaves them to this. */
static void return_ways(struct plan *plan)
{
	for_each_item(group, groups_of(plan->setup)) {
		json_object *change = find_change(plan->record, text_of(group, "name"), "L3");

		if (change && is_change_of(change, NULL))
			share_ways(plan, group);
	}
}

static void apply_plan(const struct plan *plan)
{
	if (length_of(groups_of(plan->change)))
		check(apply_setup(plan->change, 0));
}

/*
 * The group is deleted last. Before the default group's budget is lifted, there may be
 * no counters for holding the group's CPUs to that.
 */
void lift_shield(json_object *setup, json_object *record, const char *name, bool delete)
{
	struct plan plan = begin_plan(setup, copy_of(record));
	json_object *threads = json_object_object_get(record, "threads");
	json_object *group = planned(&plan, name);

	delete = group && (delete || number_of(find_group(groups_of(record), name), "created"));
	undo_changes(&plan, name);
	record_forget(plan.record, name);
	if (delete) {
		set(&plan, group, "critical", "0");
		set(&plan, group, "cache_mode", "shareable");
	}
	if (!any_is_shielded(plan.record, plan.setup))
		undo_changes(&plan, NULL);
	else if (group)
		put_under_shields(&plan, group);
	return_ways(&plan);

	return_threads(setup, json_object_object_get(threads, name), name);
	record_store_both(plan.record, record);
	apply_plan(&plan);
	if (delete)
		check(apmu_budget_delete(0, name));
	record_store(any_is_shielded(plan.record, plan.setup) ? plan.record : record_new());
}

void replace_shields(json_object *replacement, json_object *previous, json_object *next)
{
	struct plan plan;

	if (!length_of(groups_of(previous)) && !length_of(groups_of(next))) {
		record_store(next);
		return;
	}

	plan = begin_plan(read_setup(), copy_of(next));
	put(plan.record, "changes", json_object_new_array());
	for_each_item(change, changes_of(previous)) {
		json_object_object_del(change, "shield");
		if (!find_group(groups_of(replacement), text_of(change, "name")))
			append(changes_of(plan.record), json_object_get(change));
	}
	undo_changes(&plan, NULL);
	return_ways(&plan);

	put(plan.record, "changes", json_object_new_array());
	for_each_item(group, groups_of(plan.setup))
		if (any_is_shielded(next, plan.setup) &&
		    !find_group(groups_of(replacement), text_of(group, "name")))
			put_under_shields(&plan, group);
	for_each_item(change, changes_of(next))
		append(changes_of(plan.record), json_object_get(change));
	apply_plan(&plan);
	record_store(plan.record);
}
