// SPDX-License-Identifier: GPL-2.0-only
/* The APMU's platform driver: resources, CPU hotplug, and the order of the layers. */
#include <linux/clk.h>
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/mod_devicetable.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/sizes.h>

#include "budget/budget.h"
#include "counter/counter.h"
#include "dev/dev.h"
#include "hw/hw.h"
#include "perf/perf.h"
#include "policy/policy.h"
#include "resctrl/resctrl.h"
#include "stall/stall.h"

/* The address decoder works only at this offset into a megabyte. */
#define APMU_BASE_OFFSET	0x5000

#define APMU_MIN_CLOCK_HZ	1000000UL
/* Any faster, and a latency sum could wrap between two polls of the counters. */
#define APMU_MAX_CLOCK_HZ	1000000000UL

static enum cpuhp_state apmu_hotplug_state;

static int apmu_map_registers(struct apmu *apmu)
{
	struct resource *res;

	res = platform_get_resource_byname(to_platform_device(apmu->dev), IORESOURCE_MEM, "regs");
	if (!res)
		return dev_err_probe(apmu->dev, -EINVAL, "reg and reg-names give no \"regs\"\n");
	if (resource_size(res) != APMU_REGS_SIZE || (res->start & (SZ_1M - 1)) != APMU_BASE_OFFSET)
		return dev_err_probe(apmu->dev, -EINVAL,
				     "reg \"regs\" must be %#x bytes at %#x into a megabyte, not %pR\n",
				     APMU_REGS_SIZE, APMU_BASE_OFFSET, res);

	apmu->regs_res = res;
	apmu->regs = devm_ioremap_resource(apmu->dev, res);

	return PTR_ERR_OR_ZERO((__force void *)apmu->regs);
}

static int apmu_enable_clock(struct apmu *apmu)
{
	struct clk *clk = devm_clk_get_enabled(apmu->dev, NULL);

	if (IS_ERR(clk))
		return dev_err_probe(apmu->dev, PTR_ERR(clk), "clocks gives no usable clock\n");

	apmu->clock_hz = clk_get_rate(clk);
	if (apmu->clock_hz < APMU_MIN_CLOCK_HZ || apmu->clock_hz > APMU_MAX_CLOCK_HZ)
		return dev_err_probe(apmu->dev, -EINVAL,
				     "clocks must run at 1 MHz to 1 GHz, not %lu Hz\n",
				     apmu->clock_hz);

	return 0;
}

static int apmu_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	struct apmu *apmu = hlist_entry(node, struct apmu, hotplug);

	apmu_irqs_set_online(apmu, cpu, true);

	return 0;
}

static int apmu_cpu_offline(unsigned int cpu, struct hlist_node *node)
{
	struct apmu *apmu = hlist_entry(node, struct apmu, hotplug);

	if (apmu_housekeeping_leave(apmu, cpu))
		apmu_perf_follow_housekeeping(apmu, cpu);
	apmu_irqs_set_online(apmu, cpu, false);

	return 0;
}

static void apmu_hotplug_exit(void *node)
{
	cpuhp_state_remove_instance_nocalls(apmu_hotplug_state, node);
}

static int apmu_hotplug_init(struct apmu *apmu)
{
	int err;

	err = cpuhp_state_add_instance(apmu_hotplug_state, &apmu->hotplug);
	if (err)
		return err;

	/* The housekeeping CPU may have gone offline since it was picked. */
	cpus_read_lock();
	if (!cpu_online(apmu->cpu))
		apmu_housekeeping_leave(apmu, apmu->cpu);
	cpus_read_unlock();

	return devm_add_action_or_reset(apmu->dev, apmu_hotplug_exit, &apmu->hotplug);
}

typedef int (*apmu_step)(struct apmu *apmu);

/* Each step may use those before it. A list ends with NULL. */
static const apmu_step apmu_counting_steps[] = {
	apmu_map_registers,
	apmu_enable_clock,
	apmu_topology_init,
	apmu_llc_init,
	apmu_housekeeping_init,
	apmu_irqs_init,
	/* The devicetree is sound. These are the first to touch the chip. */
	apmu_variant_init,
	apmu_llc_cover_dram,
	apmu_llc_drop_shared_masks,
	apmu_reset_hardware,
	apmu_token_buckets_init,
	apmu_variant_test_privilege,
	apmu_counters_init,
	apmu_hotplug_init,
	apmu_perf_init,
	NULL
};

static const apmu_step apmu_policy_steps[] = {
#ifdef CONFIG_APMU_POLICY
	apmu_stall_init,
	apmu_policies_init,
	apmu_cdev_init,
#endif
	NULL
};

static const apmu_step apmu_budget_steps[] = {
#ifdef CONFIG_APMU_BUDGET
	apmu_resctrl_register,
	apmu_budgets_init,
	apmu_resctrl_init,
#endif
	NULL
};

static int apmu_run_steps(struct apmu *apmu, const apmu_step *step)
{
	int err = 0;

	while (*step && !err)
		err = (*step++)(apmu);

	return err;
}

/* Set up a part that counting can do without. If a step fails, undo the part's earlier ones. */
static bool apmu_add_part(struct apmu *apmu, const apmu_step *steps, const char *name,
			  const char *option)
{
	int err = -ENOMEM;
	void *group;

	if (!*steps) {
		dev_info(apmu->dev, "no %s: the driver was built without %s\n", name, option);
		return false;
	}

	group = devres_open_group(apmu->dev, NULL, GFP_KERNEL);
	if (group) {
		err = apmu_run_steps(apmu, steps);
		if (err)
			devres_release_group(apmu->dev, group);
		else
			devres_remove_group(apmu->dev, group);
	}
	if (err)
		dev_err(apmu->dev, "no %s: setting them up failed with error %d\n", name, err);

	return !err;
}

static int apmu_probe(struct platform_device *pdev)
{
	struct apmu *apmu = devm_kzalloc(&pdev->dev, sizeof(*apmu), GFP_KERNEL);
	int err;

	if (!apmu)
		return -ENOMEM;

	apmu->dev = &pdev->dev;
	platform_set_drvdata(pdev, apmu);

	err = apmu_run_steps(apmu, apmu_counting_steps);
	if (err)
		return err;

	apmu->has_policies = apmu_add_part(apmu, apmu_policy_steps, "policies or budgets",
					   "CONFIG_APMU_POLICY");
	if (apmu->has_policies &&
	    apmu_add_part(apmu, apmu_budget_steps, "budgets", "CONFIG_APMU_BUDGET"))
		/* Pairs with apmu_watch_if_budgets(). */
		smp_store_release(&apmu->has_budgets, true);

	return 0;
}

/*
 * A kexec does not reset the chip, and the next kernel may have no driver for it.
 * Tasks still run and files are still open, so nothing is freed: whatever can slow
 * a core is turned off for good. Counters slow nobody, and go on counting.
 */
static void apmu_shutdown(struct platform_device *pdev)
{
	struct apmu *apmu = platform_get_drvdata(pdev);

	if (IS_ENABLED(CONFIG_APMU_POLICY) && apmu->has_policies)
		apmu_policies_shut_down(apmu);
	if (apmu->has_budgets)
		apmu_llc_shut_down(apmu);
}

static const struct of_device_id apmu_of_match[] = {
	{ .compatible = "pulp,he-soc-apmu" },
	{}
};
MODULE_DEVICE_TABLE(of, apmu_of_match);

static struct platform_driver apmu_driver = {
	.probe = apmu_probe,
	.shutdown = apmu_shutdown,
	.driver = {
		.name = "apmu",
		.of_match_table = apmu_of_match,
		/* perf cannot take a PMU away from an open event. */
		.suppress_bind_attrs = true,
	},
};

static int __init apmu_init(void)
{
	int ret;

	ret = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "perf/apmu:online", apmu_cpu_online,
				      apmu_cpu_offline);
	if (ret < 0)
		return ret;
	apmu_hotplug_state = ret;

	ret = platform_driver_register(&apmu_driver);
	if (ret)
		cpuhp_remove_multi_state(apmu_hotplug_state);

	return ret;
}
module_init(apmu_init);

static void __exit apmu_exit(void)
{
	platform_driver_unregister(&apmu_driver);
	cpuhp_remove_multi_state(apmu_hotplug_state);
}
module_exit(apmu_exit);

MODULE_DESCRIPTION("Advanced Performance Monitoring Unit of he-soc");
MODULE_LICENSE("GPL");
