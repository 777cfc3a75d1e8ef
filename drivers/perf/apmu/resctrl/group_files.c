// SPDX-License-Identifier: GPL-2.0-only
/* The table of files: what the directory of a group holds. */
#include <linux/ctype.h>
#include <linux/math64.h>
#include <linux/string.h>

#include "apmu.h"
#include "internal.h"

enum { CPU_MASK, CPU_LIST };
enum { STALL_COUNT, STALL_TIME };

static const struct apmu_group *group_of(struct apmu_resctrl_access *access)
{
	return &access->setup->groups[access->id];
}

static struct apmu_group *staged_group(struct apmu_resctrl_access *access)
{
	return &access->staged->groups[access->id];
}

static void cpus_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, access->arg == CPU_LIST ? "%*pbl\n" : "%*pb\n",
		       cpumask_pr_args(&group_of(access)->cpus));
}

/* The kernel's parsers silently stop at a newline, and take "1 - 3" for three items. */
static void join_list(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++) {
		if (!isspace(*from))
			*to++ = *from;
		else if (to != text && isalnum(to[-1]) && isalnum(*skip_spaces(from)))
			*to++ = ',';
	}
	*to = '\0';
}

static int parse_cpus(char *text, bool is_list, struct cpumask *cpus, char *why)
{
	int err;

	join_list(text);
	if (is_list)
		err = cpulist_parse(text, cpus);
	else
		err = cpumask_parse(strncasecmp(text, "0x", 2) ? text : text + 2, cpus);

	if (err == -EINVAL)
		return apmu_refuse(why, -EINVAL, "'%.32s' is not a %s.", text,
				   is_list ? "list of CPUs such as 0,2-3" :
					     "hexadecimal mask of CPUs");
	if (err || !cpumask_subset(cpus, cpu_possible_mask))
		return apmu_refuse(why, -EINVAL, "There is no such CPU: the CPUs are %*pbl.",
				   cpumask_pr_args(cpu_possible_mask));

	return 0;
}

static int cpus_edit(struct apmu_resctrl_access *access, char *text)
{
	cpumask_var_t cpus;
	int err;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;

	err = parse_cpus(text, access->arg == CPU_LIST, cpus, access->why);
	if (!err)
		err = apmu_group_set_cpus(access->staged, access->id, cpus, access->why);
	free_cpumask_var(cpus);

	return err;
}

static u32 floor_of(struct apmu_resctrl_access *access, enum apmu_resource resource)
{
	return apmu_budgets_floor(access->apmu, access->setup, resource, group_of(access));
}

static void schemata_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	struct apmu_schemata_syntax syntax = apmu_resctrl_syntax(access);

	apmu_resctrl_print_schemata(&group_of(access)->schemata, &syntax, out);
}

/* resctrl's clients expect every group to take min_bandwidth, though some have a higher floor. */
static void round_up_to_floor(struct apmu_resctrl_access *access, enum apmu_resource resource)
{
	u32 *budget = &staged_group(access)->schemata.values[resource];

	if (*budget >= apmu_budgets_floor(access->apmu, access->setup, resource,
					  &access->setup->fresh))
		*budget = max(*budget, floor_of(access, resource));
}

static int schemata_edit(struct apmu_resctrl_access *access, char *text)
{
	struct apmu_schemata_syntax syntax = apmu_resctrl_syntax(access);
	int nr_budgets;

	/* Floors depend on the CPUs and weights, so they are checked in the finished set-up. */
	syntax.takes_less = true;
	for (int resource = 0; resource < APMU_NR_BANDWIDTHS; resource++)
		syntax.limits.budgets[resource].min = floor_of(access, resource);

	nr_budgets = apmu_schemata_parse(text, &syntax, &staged_group(access)->schemata,
					 access->why);
	if (nr_budgets <= 0)
		return nr_budgets;

	access->revive = true;
	if (access->view != APMU_VIEW_SYSFS)
		for (int resource = 0; resource < APMU_NR_BANDWIDTHS; resource++)
			round_up_to_floor(access, resource);

	return 0;
}

static void floors_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	struct apmu_schemata_syntax syntax = apmu_resctrl_syntax(access);
	struct apmu_schemata floors = {};

	syntax.limits.all_ways = 0;
	for (int resource = 0; resource < APMU_NR_BANDWIDTHS; resource++)
		floors.values[resource] = floor_of(access, resource);
	apmu_resctrl_print_schemata(&floors, &syntax, out);
}

static void size_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	struct apmu_schemata_syntax syntax = apmu_resctrl_syntax(access);
	struct apmu_schemata sizes = group_of(access)->schemata;

	syntax.ways_in_decimal = true;
	sizes.values[APMU_RESOURCE_L3] =
		hweight32(sizes.values[APMU_RESOURCE_L3]) * access->caps->way_bytes;
	apmu_resctrl_print_schemata(&sizes, &syntax, out);
}

static int parse_choice(const char *text, const char *no, const char *yes, bool *choice, char *why)
{
	if (strcasecmp(text, no) && strcasecmp(text, yes))
		return apmu_refuse(why, -EINVAL, "Unknown value '%.32s': write %s or %s.", text, no,
				   yes);

	*choice = !strcasecmp(text, yes);
	return 0;
}

static void mode_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "%s\n", group_of(access)->exclusive ? "exclusive" : "shareable");
}

static int mode_edit(struct apmu_resctrl_access *access, char *text)
{
	bool *exclusive = &staged_group(access)->exclusive;
	int err = parse_choice(text, "shareable", "exclusive", exclusive, access->why);

	if (!err && *exclusive && !access->caps->schemata.all_ways)
		return apmu_refuse(access->why, -EINVAL,
				   "No group can be exclusive, because the LLC has no way masks.");

	return err;
}

static const char * const budget_modes[APMU_NR_MODES] = {
	[APMU_MODE_STRICT] = "strict",
	[APMU_MODE_RECLAIM] = "reclaim",
	[APMU_MODE_YIELD] = "yield",
};

static void budget_mode_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "%s\n", budget_modes[group_of(access)->mode]);
}

static int budget_mode_edit(struct apmu_resctrl_access *access, char *text)
{
	for (int mode = 0; mode < APMU_NR_MODES; mode++) {
		if (!strcasecmp(text, budget_modes[mode])) {
			staged_group(access)->mode = mode;
			return 0;
		}
	}

	return apmu_refuse(access->why, -EINVAL,
			   "Unknown mode '%.32s': write strict, reclaim or yield.", text);
}

static void enforcer_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "%s\n", group_of(access)->by_bucket ? "bucket" : "interrupt");
}

static int enforcer_edit(struct apmu_resctrl_access *access, char *text)
{
	bool *by_bucket = &staged_group(access)->by_bucket;
	int err = parse_choice(text, "interrupt", "bucket", by_bucket, access->why);

	if (!err && *by_bucket && !access->caps->by_bucket)
		return apmu_refuse(access->why, -EOPNOTSUPP, "This chip has no token buckets.");

	return err;
}

static void critical_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "%d\n", group_of(access)->critical);
}

static int critical_edit(struct apmu_resctrl_access *access, char *text)
{
	return parse_choice(text, "0", "1", &staged_group(access)->critical, access->why);
}

static void hush_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "%d\n", group_of(access)->hush);
}

static int hush_edit(struct apmu_resctrl_access *access, char *text)
{
	return parse_choice(text, "0", "1", &staged_group(access)->hush, access->why);
}

static void origin_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "%s\n", group_of(access)->from_filesystem ? "filesystem" : "sysfs");
}

static void id_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "%d\n", access->id);
}

static void burst_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	/* The driver's present choice is no setting, and would make two saved set-ups differ. */
	seq_buf_printf(out, "%u\n", access->saving ? group_of(access)->burst_us :
		       apmu_budgets_burst_us(access->apmu, access->id));
}

static int burst_edit(struct apmu_resctrl_access *access, char *text)
{
	struct apmu_group *group = staged_group(access);
	int err;

	if (!strcasecmp(text, "auto")) {
		group->burst_us = access->caps->default_burst_us;
		group->burst_is_set = false;
		return 0;
	}

	err = apmu_decimal_parse(text, "burst_us", &access->caps->burst_us, &group->burst_us,
				 access->why);
	/* A saved set-up has every group's burst, chosen or not, and may lack burst_is_set. */
	group->burst_is_set = !access->restoring ||
			      group->burst_us != access->caps->default_burst_us;

	return err;
}

static void burst_is_set_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "%d\n", group_of(access)->burst_is_set);
}

static int burst_is_set_edit(struct apmu_resctrl_access *access, char *text)
{
	struct apmu_group *group = staged_group(access);
	int err = parse_choice(text, "0", "1", &group->burst_is_set, access->why);

	if (!group->burst_is_set)
		group->burst_us = access->caps->default_burst_us;

	return err;
}

/* What a token bucket holds back is requests, and nothing counts those. */
static void stalls_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	u64 count, ns;

	apmu_budgets_stalls(access->apmu, access->id, &count, &ns);
	if (group_of(access)->by_bucket)
		seq_buf_printf(out, "Unavailable\n");
	else
		seq_buf_printf(out, "%llu\n",
			       access->arg == STALL_COUNT ? count : div_u64(ns, NSEC_PER_USEC));
}

static void system_traffic_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	u64 events[APMU_NR_TRAFFIC];

	apmu_budgets_system_traffic(access->apmu, access->id, events);
	seq_buf_printf(out, "llc_reads %llu\nllc_writes %llu\nmem_reads %llu\nmem_writes %llu\n",
		       events[APMU_LLC_READS], events[APMU_LLC_WRITES], events[APMU_MEM_READS],
		       events[APMU_MEM_WRITES]);
}

static void enforced_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "%d\n", apmu_budgets_hold(access->apmu, access->id));
}

static void overruns_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "%llu\n", apmu_budgets_overruns(access->apmu, access->id));
}

static void bytes_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	struct apmu_group_counts usage;
	bool counted = access->arg == APMU_RESOURCE_L3 ?
		       apmu_budgets_usage(access->apmu, access->id, &usage) :
		       apmu_budgets_traffic(access->apmu, access->id, &usage);
	const u64 bytes[APMU_NR_RESOURCES] = {
		[APMU_RESOURCE_MB] = usage.read_bytes + usage.written_bytes,
		[APMU_RESOURCE_MBR] = usage.read_bytes,
		[APMU_RESOURCE_MBW] = usage.written_bytes,
		[APMU_RESOURCE_L3] = usage.occupancy_bytes,
	};

	if (counted)
		seq_buf_printf(out, "%llu\n", bytes[access->arg]);
	else
		seq_buf_printf(out, "Unavailable\n");
}

static const struct apmu_resctrl_file domain_files[] = {
	{ "mbm_total_bytes", bytes_show, .arg = APMU_RESOURCE_MB },
	{ "mbm_local_bytes", bytes_show, .arg = APMU_RESOURCE_MB },
	{ "mbm_read_bytes", bytes_show, .arg = APMU_RESOURCE_MBR },
	{ "mbm_write_bytes", bytes_show, .arg = APMU_RESOURCE_MBW },
	{ "llc_occupancy_estimate", bytes_show, .arg = APMU_RESOURCE_L3,
	  .flags = APMU_FILE_NEEDS_WAYS },
	{}
};

static const struct apmu_resctrl_file domains[] = {
	{ "mon_L3_00", .children = domain_files },
	{}
};

static const struct apmu_resctrl_file monitor_files[] = {
	{ "tasks", apmu_resctrl_tasks_show, apmu_resctrl_tasks_write,
	  .flags = APMU_FILE_STANDARD | APMU_FILE_LONG | APMU_FILE_DIRECT },
	{ "cpus", cpus_show, cpus_edit, .arg = CPU_MASK, .flags = APMU_FILE_STANDARD },
	{ "cpus_list", cpus_show, cpus_edit, .arg = CPU_LIST,
	  .flags = APMU_FILE_STANDARD | APMU_FILE_SAVED },
	{ "origin", origin_show, .flags = APMU_FILE_SYSFS_ONLY | APMU_FILE_NOT_AT_TOP },
	{ "mon_data", .children = domains, .flags = APMU_FILE_STANDARD },
	{}
};

static const struct apmu_resctrl_file no_files[] = { {} };

static const struct apmu_resctrl_file control_files[] = {
	{ .children = monitor_files },
	{ "cgroups", apmu_resctrl_cgroups_show, apmu_resctrl_cgroups_edit,
	  .flags = APMU_FILE_SAVED | APMU_FILE_SYSFS_ONLY | APMU_FILE_NAMES |
		   APMU_FILE_NOT_AT_TOP },
	{ "budget_mode", budget_mode_show, budget_mode_edit, .flags = APMU_FILE_SAVED },
	{ "budget_enforcer", enforcer_show, enforcer_edit, .flags = APMU_FILE_SAVED },
	{ "critical", critical_show, critical_edit,
	  .flags = APMU_FILE_SAVED | APMU_FILE_NOT_AT_TOP },
	{ "mode", mode_show, mode_edit, .flags = APMU_FILE_STANDARD | APMU_FILE_SAVED },
	{ "burst_us", burst_show, burst_edit, .flags = APMU_FILE_SAVED },
	{ "burst_is_set", burst_is_set_show, burst_is_set_edit,
	  .flags = APMU_FILE_SAVED | APMU_FILE_SYSFS_ONLY | APMU_FILE_NEWER },
	{ "hush", hush_show, hush_edit,
	  .flags = APMU_FILE_SAVED | APMU_FILE_SYSFS_ONLY | APMU_FILE_NEWER },
	{ .children = apmu_resctrl_job_files },
	{ "schemata", schemata_show, schemata_edit, .flags = APMU_FILE_STANDARD | APMU_FILE_SAVED },
	{ "min_schemata", floors_show },
	{ "size", size_show, .flags = APMU_FILE_STANDARD },
	{ "group_id", id_show },
	{ "budget_enforced", enforced_show },
	{ "overrun_count", overruns_show },
	{ "throttle_count", stalls_show, .arg = STALL_COUNT },
	{ "throttle_time_us", stalls_show, .arg = STALL_TIME },
	{ "system_traffic", system_traffic_show, .flags = APMU_FILE_SYSFS_ONLY | APMU_FILE_NEWER },
	{ "mon_groups", .children = no_files, .flags = APMU_FILE_STANDARD | APMU_FILE_MONITORS },
	{}
};

static const struct apmu_resctrl_file top_files[] = {
	{ .children = control_files },
	{ "info", .children = apmu_resctrl_info_files, .flags = APMU_FILE_STANDARD },
	{ "new_group", .edit = apmu_resctrl_new_group,
	  .flags = APMU_FILE_SYSFS_ONLY | APMU_FILE_GROUPS | APMU_FILE_NAMES },
	{ "delete_group", .edit = apmu_resctrl_delete_group,
	  .flags = APMU_FILE_SYSFS_ONLY | APMU_FILE_GROUPS | APMU_FILE_NAMES },
	{}
};

const struct apmu_resctrl_table apmu_resctrl_table = {
	.top.children = top_files,
	.control.children = control_files,
	.monitor.children = monitor_files,
	.info.children = apmu_resctrl_info_files,
};
