// SPDX-License-Identifier: GPL-2.0-only
/* Registering the two PMUs. */
#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/module.h>

#include "internal.h"

static void apmu_perf_reschedule(struct apmu *apmu, unsigned int cpu)
{
	apmu_pmu_nudge(&apmu->perf->task.pmu, cpu);
	/* A system-wide event keeps its claims when it moves, so @cpu may be its old CPU. */
	apmu_pmu_nudge(&apmu->perf->system.pmu, READ_ONCE(apmu->cpu));
}

static void apmu_pmu_unregister(void *pmu)
{
	perf_pmu_unregister(pmu);
}

static int apmu_pmu_register(struct apmu *apmu, struct apmu_pmu *pmu, const char *name)
{
	int err;

	pmu->apmu = apmu;
	mutex_init(&pmu->lock);
	/* The PMU gets no parent: under our device, the class directory has the name "apmu". */
	pmu->pmu.module = THIS_MODULE;

	err = apmu_pmu_init_sysfs(pmu);
	if (err)
		return err;

	err = perf_pmu_register(&pmu->pmu, name, -1);
	if (err)
		return dev_err_probe(apmu->dev, err, "cannot register the %s PMU\n", name);

	return devm_add_action_or_reset(apmu->dev, apmu_pmu_unregister, &pmu->pmu);
}

static void apmu_perf_show_to_hotplug(struct apmu *apmu, struct apmu_perf *perf)
{
	cpus_read_lock();
	apmu->perf = perf;
	cpus_read_unlock();
}

static void apmu_perf_exit(void *apmu)
{
	apmu_counters_set_listener(apmu, NULL);
	apmu_perf_show_to_hotplug(apmu, NULL);
}

int apmu_perf_init(struct apmu *apmu)
{
	struct apmu_perf *perf = devm_kzalloc(apmu->dev, sizeof(*perf), GFP_KERNEL);
	int err;

	if (!perf)
		return -ENOMEM;

	perf->task.demand = devm_kcalloc(apmu->dev, nr_cpu_ids, sizeof(*perf->task.demand),
					 GFP_KERNEL);
	if (!perf->task.demand)
		return -ENOMEM;

	apmu_task_pmu_init(&perf->task);
	err = apmu_pmu_register(apmu, &perf->task.pmu, "apmu_cpu");
	if (err)
		return err;

	apmu_system_pmu_init(&perf->system);
	err = apmu_pmu_register(apmu, &perf->system.pmu, "apmu");
	if (err)
		return err;

	apmu_perf_show_to_hotplug(apmu, perf);
	apmu_counters_set_listener(apmu, apmu_perf_reschedule);

	return devm_add_action_or_reset(apmu->dev, apmu_perf_exit, apmu);
}
