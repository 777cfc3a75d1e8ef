// SPDX-License-Identifier: GPL-2.0-only
/* The host's side of the regulator policy. */
#include <linux/cpumask.h>
#include <linux/device.h>
#include <linux/module.h>
#include <linux/sysfs.h>

#include "apmu.h"
#include "policy/policy.h"
#include "refuse.h"
#include "regulator.h"
#include "stall/trace.h"

#define REGULATOR_FIRMWARE	"apmu/regulator.apmu"
MODULE_FIRMWARE(REGULATOR_FIRMWARE);

bool apmu_regulator_is_dead(const struct apmu_regulator *regulator)
{
	/* Pairs with evicted(), so that the cause is whole. */
	return smp_load_acquire(&regulator->dead);
}

static void evicted(void *data, const char *reason)
{
	struct apmu_regulator *regulator = data;

	strscpy(regulator->cause, reason, sizeof(regulator->cause));
	/* Pairs with apmu_regulator_is_dead(). */
	smp_store_release(&regulator->dead, true);
	sysfs_notify_dirent(regulator->watched);
	dev_err(regulator->apmu->dev, "budgets are not enforced: %s\n", reason);
}

static void unload(struct apmu_regulator *regulator)
{
	if (regulator->policy)
		apmu_policy_put(regulator->policy);
	regulator->policy = NULL;
}

static int send_table(struct apmu_regulator *regulator, const struct apmu_regulator_table *table,
		      u32 period, char *why)
{
	size_t offset = offsetof(struct apmu_regulator_state, tables) +
			regulator->spare * sizeof(*table);
	int err;

	err = apmu_policy_write(regulator->policy, offset, table,
				offsetof(struct apmu_regulator_table, rows[table->nr_rows]));
	if (err)
		return apmu_refuse(why, err, "The regulator did not take the new budgets.");

	err = apmu_policy_update(regulator->policy, NULL, 0, period, why);
	if (err)
		return err;

	regulator->spare ^= 1;
	regulator->period = period;
	regulator->table = *table;
	trace_apmu_regulator_update(table->nr_rows, period);
	return 0;
}

static int check_layout(struct apmu_policy *policy, char *why)
{
	u32 layout;

	if (apmu_policy_read(policy, offsetof(struct apmu_regulator_state, layout), &layout,
			     sizeof(layout)) || layout != APMU_REGULATOR_LAYOUT)
		return apmu_refuse(why, -ELIBBAD,
				   "The firmware file %s is from another release than the driver.",
				   REGULATOR_FIRMWARE);
	return 0;
}

static int start(struct apmu_regulator *regulator, const struct apmu_regulator_table *table,
		 u32 period, char *why)
{
	const struct apmu_policy_request request = {
		.throttle_cpus = cpumask_bits(cpu_possible_mask)[0],
		.evicted = evicted,
		.data = regulator,
	};
	bool was_dead = apmu_regulator_is_dead(regulator);
	struct apmu_policy *policy;
	int err;

	unload(regulator);
	WRITE_ONCE(regulator->dead, false);

	policy = apmu_policy_load_firmware(regulator->apmu, REGULATOR_FIRMWARE, &request, why);
	err = PTR_ERR_OR_ZERO(policy);
	if (!err) {
		regulator->policy = policy;
		regulator->spare = 1;
		err = check_layout(policy, why) ?: send_table(regulator, table, period, why);
	}
	if (err) {
		unload(regulator);
		WRITE_ONCE(regulator->dead, was_dead);
		return err;
	}

	sysfs_notify_dirent(regulator->watched);
	return 0;
}

int apmu_regulator_enforce(struct apmu_regulator *regulator,
			   const struct apmu_regulator_table *table, u32 period, char *why)
{
	if (!regulator->policy || apmu_regulator_is_dead(regulator))
		return start(regulator, table, period, why);

	/* Sending pauses the PE. */
	if (period == regulator->period && !memcmp(table, &regulator->table, sizeof(*table)))
		return 0;

	return send_table(regulator, table, period, why);
}

void apmu_regulator_stop(struct apmu_regulator *regulator)
{
	if (!regulator->policy && !apmu_regulator_is_dead(regulator))
		return;

	unload(regulator);
	WRITE_ONCE(regulator->dead, false);
	sysfs_notify_dirent(regulator->watched);
}

int apmu_regulator_print_state(const struct apmu_regulator *regulator, char *buf)
{
	if (apmu_regulator_is_dead(regulator))
		return sysfs_emit(buf, "not enforced: %s\n", regulator->cause);

	return sysfs_emit(buf, "%s\n", regulator->policy ? "enforced" : "idle");
}
