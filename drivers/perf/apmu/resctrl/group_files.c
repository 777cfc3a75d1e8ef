// SPDX-License-Identifier: GPL-2.0-only
/* The files that each group has. */
#include <linux/math64.h>
#include <linux/string.h>

#include "refuse.h"
#include "resctrl.h"

static struct apmu_group *group_of(struct apmu_resctrl_access *access)
{
	return &access->setup->groups[access->index];
}

static int cpus_show(struct apmu_resctrl_access *access, char *buf)
{
	return sysfs_emit(buf, access->arg ? "%*pbl\n" : "%*pb\n",
			  cpumask_pr_args(&group_of(access)->cpus));
}

static int cpus_edit(struct apmu_resctrl_access *access, char *text)
{
	return apmu_group_set_cpus(access->setup, access->index, text, access->arg, access->status);
}

static int schemata_show(struct apmu_resctrl_access *access, char *buf)
{
	return apmu_schemata_print(&group_of(access)->schemata, &access->budgets->limits, buf,
				   PAGE_SIZE);
}

static int schemata_edit(struct apmu_resctrl_access *access, char *text)
{
	int nr_budgets = apmu_schemata_parse(text, &access->budgets->limits,
					     &group_of(access)->schemata, access->status);

	access->revive = nr_budgets > 0;
	return min(nr_budgets, 0);
}

static int mode_show(struct apmu_resctrl_access *access, char *buf)
{
	return sysfs_emit(buf, "%s\n", group_of(access)->reclaim ? "reclaim" : "strict");
}

static int mode_edit(struct apmu_resctrl_access *access, char *text)
{
	bool reclaim = !strcasecmp(text, "reclaim");

	if (!reclaim && strcasecmp(text, "strict"))
		return apmu_refuse(access->status, -EINVAL,
				   "Unknown mode '%.32s': write strict or reclaim.", text);

	group_of(access)->reclaim = reclaim;
	return 0;
}

static int burst_show(struct apmu_resctrl_access *access, char *buf)
{
	return sysfs_emit(buf, "%u\n", group_of(access)->burst_us);
}

static int burst_edit(struct apmu_resctrl_access *access, char *text)
{
	struct apmu_range range = apmu_burst_range(&access->budgets->hardware);

	return apmu_decimal_parse(text, "burst_us", &range, &group_of(access)->burst_us,
				  access->status);
}

static const u64 *usage_of(struct apmu_resctrl_access *access)
{
	apmu_monitor_settle(&access->budgets->monitor, access->setup);

	return access->budgets->monitor.usage[access->index];
}

static int stalls_show(struct apmu_resctrl_access *access, char *buf)
{
	return sysfs_emit(buf, "%llu\n", usage_of(access)[APMU_USAGE_STALLS]);
}

static int stalled_time_show(struct apmu_resctrl_access *access, char *buf)
{
	return sysfs_emit(buf, "%llu\n",
			  div_u64(usage_of(access)[APMU_USAGE_STALLED_NS], NSEC_PER_USEC));
}

static int bytes_show(struct apmu_resctrl_access *access, char *buf)
{
	const u64 *usage = usage_of(access);
	u64 lines = 0;

	if (!access->budgets->monitor.counting)
		return sysfs_emit(buf, "Unavailable\n");

	if (access->arg != APMU_RESOURCE_MBW)
		lines += usage[APMU_USAGE_READS];
	if (access->arg != APMU_RESOURCE_MBR)
		lines += usage[APMU_USAGE_WRITES];

	return sysfs_emit(buf, "%llu\n", lines * access->budgets->llc.line_bytes);
}

static struct attribute *group_attrs[] = {
	APMU_RESCTRL_RW("cpus", cpus, false),
	APMU_RESCTRL_RW("cpus_list", cpus, true),
	APMU_RESCTRL_RW("schemata", schemata, 0),
	APMU_RESCTRL_RW("budget_mode", mode, 0),
	APMU_RESCTRL_RW("burst_us", burst, 0),
	APMU_RESCTRL_RO("throttle_count", stalls_show, 0),
	APMU_RESCTRL_RO("throttle_time_us", stalled_time_show, 0),
	NULL
};

const struct attribute_group apmu_resctrl_group_files = { .attrs = group_attrs };

static struct attribute *monitor_attrs[] = {
	APMU_RESCTRL_RO("mbm_total_bytes", bytes_show, APMU_RESOURCE_MB),
	APMU_RESCTRL_RO("mbm_read_bytes", bytes_show, APMU_RESOURCE_MBR),
	APMU_RESCTRL_RO("mbm_write_bytes", bytes_show, APMU_RESOURCE_MBW),
	NULL
};

const struct attribute_group apmu_resctrl_monitor_files = {
	.name = "mon_L3_00",
	.attrs = monitor_attrs,
};
