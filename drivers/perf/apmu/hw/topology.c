// SPDX-License-Identifier: GPL-2.0-only
/* Which event unit is on which port, and which CPU it watches. */
#include <linux/device.h>
#include <linux/of.h>

#include "hw.h"

#define APMU_MOST_CORES		16
#define APMU_MAX_SOURCE		31

#define bad_node(apmu, node, format, ...) \
	dev_err_probe((apmu)->dev, -EINVAL, "%pOFP: " format "\n", node, ##__VA_ARGS__)

/*
 * Finds the core that entry @index of a unit's "cpus" names. *@core is NULL for
 * one that this kernel does not run on, as after nr_cpus=2.
 */
static int find_core(struct apmu *apmu, struct device_node *node, int index,
		     struct apmu_core **core)
{
	struct device_node *cpu_node = of_parse_phandle(node, "cpus", index);
	bool is_cpu = of_node_is_type(cpu_node, "cpu");
	int cpu = is_cpu ? of_cpu_node_to_id(cpu_node) : -ENODEV;

	of_node_put(cpu_node);
	*core = cpu < 0 ? NULL : &apmu->cores[cpu];

	return is_cpu ? 0 : bad_node(apmu, node, "cpus is missing or does not point to a CPU");
}

static int add_evu(struct apmu *apmu, struct device_node *node, struct apmu_unit *unit)
{
	struct apmu_core *core;
	resource_size_t size;
	int err;

	of_property_read_u32(node, "pulp,event-mask", &unit->codes);
	if (!unit->codes || unit->codes & ~APMU_EVU_CODES)
		return bad_node(apmu, node, "pulp,event-mask must hold some of bits 1 to %d",
				APMU_EVU_CODE_MILESTONE);

	unit->regs = devm_of_iomap(apmu->dev, node, 0, &size);
	if (IS_ERR(unit->regs) || size != APMU_EVU_SIZE)
		return bad_node(apmu, node, "reg must give %#x bytes that nothing else uses",
				APMU_EVU_SIZE);

	err = find_core(apmu, node, 0, &core);
	if (err || !core)
		return err;
	if (core->evu)
		return bad_node(apmu, node, "cpus names a CPU that already has an EVU");

	core->evu = unit;
	return 0;
}

static int add_core_spu(struct apmu *apmu, struct device_node *node, struct apmu_unit *unit)
{
	struct apmu_core *core;
	int err;

	err = find_core(apmu, node, 0, &core);
	if (err || !core)
		return err;
	if (core->spu)
		return bad_node(apmu, node, "cpus names a CPU that already has an SPU");

	core->spu = unit;
	return 0;
}

static int add_memory_spu(struct apmu *apmu, struct device_node *node, struct apmu_unit *unit)
{
	int sources = of_count_phandle_with_args(node, "cpus", NULL);
	unsigned int found = 0;

	if (apmu->memory_spu)
		return bad_node(apmu, node, "only one unit may be a pulp,memory-spu");
	if (sources > APMU_MOST_CORES)
		return bad_node(apmu, node, "cpus has more entries than there are Source IDs");

	for (int source = 0; source < sources; source++) {
		struct apmu_core *core;
		int err = find_core(apmu, node, source, &core);

		if (err)
			return err;
		if (!core)
			continue;
		if (core->source != U8_MAX)
			return bad_node(apmu, node, "cpus names a CPU twice");
		core->source = source;
		found++;
	}
	if (found != num_possible_cpus())
		return bad_node(apmu, node, "cpus must list every CPU");

	apmu->memory_spu = unit;
	return 0;
}

/* Its SPU is added once the chip is known to have one. */
static int add_master(struct apmu *apmu, struct device_node *node)
{
	struct apmu_master *master = &apmu->masters[apmu->nr_masters];
	u32 source = U32_MAX, port = 0;

	if (apmu->nr_masters == APMU_MAX_MASTERS)
		return bad_node(apmu, node, "there can be at most %d masters", APMU_MAX_MASTERS);

	of_property_read_u32(node, "pulp,source", &source);
	of_property_read_u32(node, "pulp,port", &port);
	if (of_property_read_string(node, "label", &master->name))
		return bad_node(apmu, node, "label is missing");
	if (source > APMU_MAX_SOURCE || port > APMU_MAX_PORTS)
		return bad_node(apmu, node, "pulp,source and pulp,port must be at most %d",
				APMU_MAX_SOURCE);

	master->source = source;
	master->port = port;
	apmu->nr_masters++;
	return 0;
}

static int add_unit(struct apmu *apmu, struct device_node *node)
{
	struct apmu_unit *unit;
	u32 port = 0;

	of_property_read_u32(node, "pulp,port", &port);
	if (!port || port > APMU_MAX_PORTS)
		return bad_node(apmu, node, "pulp,port must be 1 to %d", APMU_MAX_PORTS);

	unit = &apmu->units[port];
	if (unit->kind != APMU_UNIT_NONE)
		return bad_node(apmu, node, "pulp,port %u belongs to another unit", port);
	unit->port = port;

	if (of_device_is_compatible(node, "pulp,cva6-evu")) {
		unit->kind = APMU_UNIT_EVU;
		return add_evu(apmu, node, unit);
	}
	if (of_device_is_compatible(node, "pulp,core-spu")) {
		unit->kind = APMU_UNIT_CORE_SPU;
		return add_core_spu(apmu, node, unit);
	}
	if (of_device_is_compatible(node, "pulp,memory-spu")) {
		unit->kind = APMU_UNIT_MEMORY_SPU;
		return add_memory_spu(apmu, node, unit);
	}
	if (of_device_is_compatible(node, "pulp,event-unit")) {
		unit->kind = APMU_UNIT_OTHER;
		return 0;
	}

	return bad_node(apmu, node, "compatible names no kind of event unit");
}

int apmu_topology_init(struct apmu *apmu)
{
	struct device *dev = apmu->dev;
	struct device_node *node;
	unsigned int cpu;

	apmu->cores = devm_kcalloc(dev, nr_cpu_ids, sizeof(*apmu->cores), GFP_KERNEL);
	if (!apmu->cores)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		apmu->cores[cpu].source = U8_MAX;

	for_each_available_child_of_node(dev->of_node, node) {
		int err = of_device_is_compatible(node, "pulp,bus-master") ?
			  add_master(apmu, node) : add_unit(apmu, node);

		if (err) {
			of_node_put(node);
			return err;
		}
	}

	if (!apmu->memory_spu)
		return dev_err_probe(dev, -EINVAL, "no unit is a pulp,memory-spu\n");
	for_each_possible_cpu(cpu)
		if (!apmu->cores[cpu].spu)
			return dev_err_probe(dev, -EINVAL, "CPU %u has no pulp,core-spu\n", cpu);

	return 0;
}
