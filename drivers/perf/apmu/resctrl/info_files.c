// SPDX-License-Identifier: GPL-2.0-only
/* The table of files: what the directory "info" holds. */
#include "internal.h"
#include "policy/policy.h"

enum { RANGE_MIN, RANGE_MAX, RANGE_STEP };
enum { READ_HIT, READ_MISS };

static void print_decimal(struct seq_buf *out, u32 value, u32 one)
{
	seq_buf_printf(out, "%s\n", apmu_decimal(value, one).text);
}

static void print_range(struct seq_buf *out, struct apmu_range range, unsigned int which)
{
	const u32 values[] = { [RANGE_MIN] = range.min, [RANGE_MAX] = range.max, [RANGE_STEP] = 1 };

	print_decimal(out, values[which], range.one);
}

static void constant_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "%u\n", access->arg);
}

static void status_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "%s\n", access->resctrl->status);
}

static void enforcement_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	char *buf;
	size_t room = seq_buf_get_buf(out, &buf);

	seq_buf_commit(out, apmu_budgets_print_state(access->apmu, buf, room));
}

static void policy_cpus_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	struct apmu_policy_status status = {};
	DECLARE_BITMAP(cpus, 64);
	u64 mask = 0;

	while (!apmu_policies_next(access->apmu, &status))
		if (status.state == APMU_POLICY_RUNNING && !(status.flags & APMU_POLICY_F_KERNEL))
			mask |= status.throttle_cpus;

	bitmap_from_u64(cpus, mask);
	seq_buf_printf(out, "%*pbl\n", 64, cpus);
}

static struct apmu_schemata_syntax global_syntax(struct apmu_resctrl_access *access)
{
	struct apmu_schemata_syntax syntax = apmu_resctrl_syntax(access);

	syntax.limits.all_ways = 0;
	syntax.takes_less = access->restoring;
	return syntax;
}

static void global_limit_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	struct apmu_schemata_syntax syntax = global_syntax(access);

	apmu_resctrl_print_schemata(&access->setup->global_limit, &syntax, out);
}

static int global_limit_edit(struct apmu_resctrl_access *access, char *text)
{
	struct apmu_schemata_syntax syntax = global_syntax(access);
	int ret = apmu_schemata_parse(text, &syntax, &access->staged->global_limit, access->why);

	return min(ret, 0);
}

static void period_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "%u\n", access->setup->period);
}

static int period_edit(struct apmu_resctrl_access *access, char *text)
{
	return apmu_decimal_parse(text, "period_cycles", &access->caps->period,
				  &access->staged->period, access->why);
}

static void burst_range_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	print_range(out, access->caps->burst_us, access->arg);
}

static void default_burst_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "%u\n", access->caps->default_burst_us);
}

/* In a filesystem without mba_MBps, info/MB describes what sysfs calls ACT. */
static enum apmu_resource resource_of(struct apmu_resctrl_access *access)
{
	if (access->resource == APMU_RESOURCE_MB && access->view == APMU_VIEW_PERCENT)
		return APMU_RESOURCE_ACT;

	return access->resource;
}

static void unit_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	enum apmu_resource resource = resource_of(access);

	if (resource == APMU_RESOURCE_L3)
		seq_buf_printf(out, "ways\n");
	else
		seq_buf_printf(out, "%s\n", resource == APMU_RESOURCE_ACT ? "percent" : "MiB/s");
}

static void budget_range_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	struct apmu_range range = access->caps->schemata.budgets[resource_of(access)];

	range.min = apmu_budgets_floor(access->apmu, access->setup, resource_of(access),
				       &access->setup->fresh);

	/* resctrl's clients can read only integers here. */
	if (access->resource == APMU_RESOURCE_MB && access->view != APMU_VIEW_SYSFS)
		range = (struct apmu_range){ 1, DIV_ROUND_UP(range.min, range.one),
					     range.max / range.one };
	print_range(out, range, access->arg);
}

static void throttle_mode_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "per-thread\n");
}

static void weight_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	print_decimal(out, access->setup->weights[access->arg], APMU_TOKEN);
}

static int weight_edit(struct apmu_resctrl_access *access, char *text)
{
	return apmu_decimal_parse(text, "a weight", &access->caps->weight,
				  &access->staged->weights[access->arg], access->why);
}

static void rate_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	print_decimal(out, access->setup->sustainable_rate, APMU_TOKEN);
}

static int rate_edit(struct apmu_resctrl_access *access, char *text)
{
	return apmu_decimal_parse(text, "sustainable_rate", &access->caps->sustainable_rate,
				  &access->staged->sustainable_rate, access->why);
}

static void read_cost_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	const struct apmu_read_costs *costs = &access->setup->read_costs;

	print_decimal(out, access->arg == READ_HIT ? costs->hit : costs->miss, APMU_READ_COST_ONE);
}

static int read_cost_edit(struct apmu_resctrl_access *access, char *text)
{
	static const struct apmu_range range = { APMU_READ_COST_ONE, 0, 650 * APMU_READ_COST_ONE };
	struct apmu_read_costs *costs = &access->staged->read_costs;
	u32 cost;
	int err = apmu_decimal_parse(text, "a read's cycles", &range, &cost, access->why);

	if (!err)
		*(access->arg == READ_HIT ? &costs->hit : &costs->miss) = cost;

	return err;
}

static void all_ways_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "%x\n", access->caps->schemata.all_ways);
}

static void way_bytes_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "%u\n", access->caps->way_bytes);
}

static void bit_usage_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	u32 exclusive = apmu_resctrl_ways(access->setup, true);
	u32 shareable = apmu_resctrl_ways(access->setup, false);

	seq_buf_printf(out, "0=");
	for (int way = fls(access->caps->schemata.all_ways) - 1; way >= 0; way--)
		seq_buf_printf(out, "%c",
			       exclusive & BIT(way) ? 'E' : shareable & BIT(way) ? 'S' : '0');
	seq_buf_printf(out, "\n");
}

/* runc warns of any name that resctrl does not define, so the reads and writes are left out. */
static void features_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	seq_buf_printf(out, "mbm_total_bytes\nmbm_local_bytes\n");
}

static const struct apmu_resctrl_file bandwidth_files[] = {
	{ "unit", unit_show },
	{ "min_bandwidth", budget_range_show, .arg = RANGE_MIN },
	{ "max_bandwidth", budget_range_show, .arg = RANGE_MAX },
	{ "bandwidth_gran", budget_range_show, .arg = RANGE_STEP },
	{}
};

static const struct apmu_resctrl_file act_files[] = {
	{ .children = bandwidth_files },
	{ "weight_llc_read", weight_show, weight_edit, .arg = APMU_LLC_READS,
	  .flags = APMU_FILE_SAVED },
	{ "weight_llc_write", weight_show, weight_edit, .arg = APMU_LLC_WRITES,
	  .flags = APMU_FILE_SAVED },
	{ "weight_mem_read", weight_show, weight_edit, .arg = APMU_MEM_READS,
	  .flags = APMU_FILE_SAVED },
	{ "weight_mem_write", weight_show, weight_edit, .arg = APMU_MEM_WRITES,
	  .flags = APMU_FILE_SAVED },
	{ "sustainable_rate", rate_show, rate_edit, .flags = APMU_FILE_SAVED },
	{}
};

static const struct apmu_resctrl_file mb_files[] = {
	{ .children = bandwidth_files },
	{ "num_closids", constant_show, .arg = APMU_NR_CONTROL_IDS },
	{ "delay_linear", constant_show, .arg = 1 },
	{ "thread_throttle_mode", throttle_mode_show },
	{}
};

static const struct apmu_resctrl_file l3_files[] = {
	{ "unit", unit_show },
	{ "num_closids", constant_show, .arg = APMU_NR_CONTROL_IDS },
	{ "cbm_mask", all_ways_show },
	{ "min_cbm_bits", constant_show, .arg = 1 },
	{ "shareable_bits", constant_show, .arg = 0 },
	{ "sparse_masks", constant_show, .arg = 1 },
	{ "bit_usage", bit_usage_show },
	{ "way_bytes", way_bytes_show },
	{}
};

static const struct apmu_resctrl_file monitoring_files[] = {
	{ "num_rmids", constant_show, .arg = APMU_NR_GROUP_IDS },
	{ "mon_features", features_show },
	{}
};

const struct apmu_resctrl_file apmu_resctrl_info_files[] = {
	{ "last_cmd_status", status_show },
	{ "enforcement", enforcement_show, .flags = APMU_FILE_WATCHED },
	{ "policy_cpus_list", policy_cpus_show },
	{ "setup", apmu_resctrl_setup_show, apmu_resctrl_setup_edit,
	  .flags = APMU_FILE_SYSFS_ONLY | APMU_FILE_GROUPS | APMU_FILE_NAMES | APMU_FILE_LONG },
	{ "period_cycles", period_show, period_edit, .flags = APMU_FILE_SAVED },
	{ "global_limit", global_limit_show, global_limit_edit, .flags = APMU_FILE_SAVED },
	{ "llc_hit_cycles", read_cost_show, read_cost_edit, .arg = READ_HIT,
	  .flags = APMU_FILE_SAVED | APMU_FILE_SYSFS_ONLY },
	{ "llc_miss_cycles", read_cost_show, read_cost_edit, .arg = READ_MISS,
	  .flags = APMU_FILE_SAVED | APMU_FILE_SYSFS_ONLY },
	{ "max_groups", constant_show, .arg = APMU_MAX_GROUPS },
	{ "default_burst_us", default_burst_show },
	{ "min_burst_us", burst_range_show, .arg = RANGE_MIN },
	{ "max_burst_us", burst_range_show, .arg = RANGE_MAX },
	{ "ACT", .children = act_files, .arg = APMU_RESOURCE_ACT },
	{ "MB", .children = mb_files, .arg = APMU_RESOURCE_MB },
	{ "MBR", .children = bandwidth_files, .arg = APMU_RESOURCE_MBR },
	{ "MBW", .children = bandwidth_files, .arg = APMU_RESOURCE_MBW },
	{ "L3", .children = l3_files, .arg = APMU_RESOURCE_L3, .flags = APMU_FILE_NEEDS_WAYS },
	{ "L3_MON", .children = monitoring_files },
	{}
};
