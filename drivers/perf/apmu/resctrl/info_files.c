// SPDX-License-Identifier: GPL-2.0-only
/* The files below resctrl/info. */
#include "resctrl.h"

enum { RANGE_MIN, RANGE_MAX, RANGE_STEP };

static int emit_decimal(char *buf, u32 value, u32 one)
{
	return sysfs_emit(buf, "%s\n", apmu_decimal(value, one).text);
}

static int emit_range(char *buf, struct apmu_range range, unsigned int which)
{
	const u32 values[] = { [RANGE_MIN] = range.min, [RANGE_MAX] = range.max, [RANGE_STEP] = 1 };

	return emit_decimal(buf, values[which], range.one);
}

static int constant_show(struct apmu_resctrl_access *access, char *buf)
{
	return sysfs_emit(buf, "%u\n", access->arg);
}

static int status_show(struct apmu_resctrl_access *access, char *buf)
{
	return sysfs_emit(buf, "%s\n", access->status);
}

static int enforcement_show(struct apmu_resctrl_access *access, char *buf)
{
	return apmu_regulator_print_state(&access->budgets->regulator, buf);
}

static struct apmu_schemata_limits global_limits(struct apmu_resctrl_access *access)
{
	struct apmu_schemata_limits limits = access->budgets->limits;

	limits.all_ways = 0;
	return limits;
}

static int global_limit_show(struct apmu_resctrl_access *access, char *buf)
{
	struct apmu_schemata_limits limits = global_limits(access);

	return apmu_schemata_print(&access->setup->global_limit, &limits, buf, PAGE_SIZE);
}

static int global_limit_edit(struct apmu_resctrl_access *access, char *text)
{
	struct apmu_schemata_limits limits = global_limits(access);
	int ret = apmu_schemata_parse(text, &limits, &access->setup->global_limit, access->status);

	return min(ret, 0);
}

static int period_show(struct apmu_resctrl_access *access, char *buf)
{
	return sysfs_emit(buf, "%u\n", access->setup->period);
}

static int period_edit(struct apmu_resctrl_access *access, char *text)
{
	return apmu_decimal_parse(text, "period_cycles", &apmu_period_range, &access->setup->period,
				  access->status);
}

static int burst_range_show(struct apmu_resctrl_access *access, char *buf)
{
	return emit_range(buf, apmu_burst_range(&access->budgets->hardware), access->arg);
}

static struct attribute *info_attrs[] = {
	APMU_RESCTRL_RO("last_cmd_status", status_show, 0),
	APMU_RESCTRL_RO("enforcement", enforcement_show, 0),
	APMU_RESCTRL_RW("global_limit", global_limit, 0),
	APMU_RESCTRL_RW("period_cycles", period, 0),
	APMU_RESCTRL_RO("max_groups", constant_show, APMU_MAX_GROUPS),
	APMU_RESCTRL_RO("min_burst_us", burst_range_show, RANGE_MIN),
	APMU_RESCTRL_RO("max_burst_us", burst_range_show, RANGE_MAX),
	NULL
};

const struct attribute_group apmu_resctrl_info_files = { .attrs = info_attrs };

static int unit_show(struct apmu_resctrl_access *access, char *buf)
{
	if (access->index == APMU_RESOURCE_L3)
		return sysfs_emit(buf, "ways\n");

	return sysfs_emit(buf, "%s\n", access->index == APMU_RESOURCE_ACT ? "percent" : "MiB/s");
}

static int budget_range_show(struct apmu_resctrl_access *access, char *buf)
{
	return emit_range(buf, access->budgets->limits.budgets[access->index], access->arg);
}

static struct attribute *bandwidth_attrs[] = {
	APMU_RESCTRL_RO("unit", unit_show, 0),
	APMU_RESCTRL_RO("min_bandwidth", budget_range_show, RANGE_MIN),
	APMU_RESCTRL_RO("max_bandwidth", budget_range_show, RANGE_MAX),
	APMU_RESCTRL_RO("bandwidth_gran", budget_range_show, RANGE_STEP),
	NULL
};

const struct attribute_group apmu_resctrl_bandwidth_files = { .attrs = bandwidth_attrs };

static int weight_show(struct apmu_resctrl_access *access, char *buf)
{
	return emit_decimal(buf, access->setup->weights[access->arg], APMU_TOKEN);
}

static int weight_edit(struct apmu_resctrl_access *access, char *text)
{
	return apmu_decimal_parse(text, "a weight", &apmu_weight_range,
				  &access->setup->weights[access->arg], access->status);
}

static int rate_show(struct apmu_resctrl_access *access, char *buf)
{
	return emit_decimal(buf, access->setup->sustainable_rate, APMU_TOKEN);
}

static int rate_edit(struct apmu_resctrl_access *access, char *text)
{
	return apmu_decimal_parse(text, "sustainable_rate", &apmu_sustainable_range,
				  &access->setup->sustainable_rate, access->status);
}

static struct attribute *calibration_attrs[] = {
	APMU_RESCTRL_RW("weight_llc_read", weight, APMU_LLC_READS),
	APMU_RESCTRL_RW("weight_llc_write", weight, APMU_LLC_WRITES),
	APMU_RESCTRL_RW("weight_mem_read", weight, APMU_MEM_READS),
	APMU_RESCTRL_RW("weight_mem_write", weight, APMU_MEM_WRITES),
	APMU_RESCTRL_RW("sustainable_rate", rate, 0),
	NULL
};

const struct attribute_group apmu_resctrl_calibration_files = { .attrs = calibration_attrs };

static int all_ways_show(struct apmu_resctrl_access *access, char *buf)
{
	return sysfs_emit(buf, "%x\n", access->budgets->llc.all_ways);
}

static int way_bytes_show(struct apmu_resctrl_access *access, char *buf)
{
	return sysfs_emit(buf, "%u\n", access->budgets->llc.way_bytes);
}

static struct attribute *l3_attrs[] = {
	APMU_RESCTRL_RO("unit", unit_show, 0),
	APMU_RESCTRL_RO("cbm_mask", all_ways_show, 0),
	APMU_RESCTRL_RO("min_cbm_bits", constant_show, 1),
	APMU_RESCTRL_RO("way_bytes", way_bytes_show, 0),
	APMU_RESCTRL_RO("sparse_masks", constant_show, 1),
	NULL
};

const struct attribute_group apmu_resctrl_l3_files = { .attrs = l3_attrs };
