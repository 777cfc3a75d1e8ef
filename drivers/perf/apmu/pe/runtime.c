// SPDX-License-Identifier: GPL-2.0-only
/* The runtime's life: it is started for the first policy, and parked after the last. */
#include <linux/device.h>

#include "internal.h"

#define APMU_PE_OWNER		"policy runtime"

/* The other half is the stack of unverified policies. */
static_assert(sizeof(struct apmu_rt_control) <= APMU_RT_DSPM_SIZE / 2);

void apmu_explain_no_counters(struct apmu *apmu, const char *wanted_by, char *why)
{
	int length = scnprintf(why, APMU_TEXT_SIZE, "Too few counters are free for %s: %u are",
			       wanted_by, apmu_counters_free(apmu));

	if (apmu_counters_free(apmu) < APMU_NR_COUNTERS) {
		length += scnprintf(why + length, APMU_TEXT_SIZE - length, ", and the rest go to ");
		length += apmu_counters_owners(apmu, why + length, APMU_TEXT_SIZE - length);
	}
	scnprintf(why + length, APMU_TEXT_SIZE - length, ".");
}

int apmu_pe_reserve(struct apmu_pe *pe, char *why)
{
	int err = 0;

	if (!pe->reservations)
		err = apmu_counter_get(pe->apmu, &pe->commands, NULL, APMU_CLAIM_PRIVATE,
				       APMU_PE_OWNER);
	if (err)
		apmu_explain_no_counters(pe->apmu, "the " APMU_PE_OWNER, why);
	else
		pe->reservations++;
	return err;
}

void apmu_pe_unreserve(struct apmu_pe *pe)
{
	if (!--pe->reservations)
		apmu_counter_put(&pe->commands);
}

static void apmu_pe_write_control(struct apmu_pe *pe)
{
	for (u32 offset = 0; offset < APMU_CONTROL(watch); offset += sizeof(u32))
		apmu_pe_set(pe, offset, 0);
	apmu_pe_set(pe, APMU_CONTROL(command), pe->commands.index);
	apmu_pe_set(pe, APMU_CONTROL(wake), BIT(pe->commands.index));
	apmu_pe_set(pe, APMU_CONTROL(hook_limit), APMU_PE_HOOK_LIMIT);
	apmu_pe_set(pe, APMU_CONTROL(watch[0]),
		    pe->apmu->regs_res->start + APMU_COUNTER(pe->commands.index));
	apmu_pe_set(pe, APMU_CONTROL(watch[1]), 0);
}

static bool apmu_pe_start_runtime(struct apmu_pe *pe)
{
	bool started;

	apmu_pe_write_code(pe, 0, pe->runtime, pe->runtime_size);

	raw_spin_lock_irq(&pe->lock);
	apmu_pe_write_control(pe);
	pe->command = 0;
	pe->evictions = 0;
	pe->is_silent = false;
	started = apmu_pe_boot_paused(pe);
	if (started) {
		pe->origin = apmu_pe_get(pe, APMU_CONTROL(origin));
		pe->sandbox_entry = apmu_pe_get(pe, APMU_CONTROL(sandbox_entry));
		WRITE_ONCE(pe->state, APMU_PE_RUNNING);
	} else {
		apmu_pe_declare_dead(pe);
	}
	apmu_pe_resume(pe);

	return started;
}

int apmu_pe_start(struct apmu_pe *pe, char *why)
{
	int err;

	err = apmu_pe_fetch_runtime(pe, why);
	if (err)
		return err;

	err = apmu_pe_reserve(pe, why);
	if (err)
		return err;

	if (!apmu_pe_start_runtime(pe)) {
		apmu_pe_unreserve(pe);
		return -ENODEV;
	}

	apmu_pe_watchdog_start(pe);
	return 0;
}

void apmu_pe_park(struct apmu_pe *pe)
{
	raw_spin_lock_irq(&pe->lock);
	apmu_pe_stall(pe);
	if (pe->state == APMU_PE_RUNNING)
		WRITE_ONCE(pe->state, APMU_PE_PARKED);
	raw_spin_unlock_irq(&pe->lock);

	apmu_chore_cancel(&pe->watchdog);
	apmu_chore_cancel(&pe->mailbox);
	irq_work_sync(&pe->wake_readers);
	apmu_pe_unreserve(pe);
}

void apmu_pe_shut_down(struct apmu_pe *pe)
{
	raw_spin_lock_irq(&pe->lock);
	/* A parked PE is stalled already, and has no counter to be sent a command through. */
	if (pe->state == APMU_PE_RUNNING)
		apmu_pe_declare_dead(pe);
	WRITE_ONCE(pe->state, APMU_PE_DEAD);
	raw_spin_unlock_irq(&pe->lock);
}

int apmu_pe_init(struct apmu_pe *pe, struct apmu *apmu, struct work_struct *trouble)
{
	char why[APMU_TEXT_SIZE];

	pe->apmu = apmu;
	pe->trouble = trouble;
	raw_spin_lock_init(&pe->lock);
	apmu_pe_watchdog_init(pe);
	apmu_pe_mailbox_init(pe);

	if (resource_size(apmu->dspm_res) <= APMU_RT_DSPM_SIZE)
		return dev_err_probe(apmu->dev, -EINVAL, "reg: the dspm is too small\n");

	/* Allocated later, this would be freed while the PE can still be started. */
	pe->runtime = devm_kmalloc(apmu->dev, resource_size(apmu->ispm_res), GFP_KERNEL);
	if (!pe->runtime)
		return -ENOMEM;

	pe->ispm = devm_ioremap_resource(apmu->dev, apmu->ispm_res);
	if (IS_ERR(pe->ispm))
		return PTR_ERR(pe->ispm);

	pe->dspm = devm_ioremap_resource(apmu->dev, apmu->dspm_res);
	if (IS_ERR(pe->dspm))
		return PTR_ERR(pe->dspm);

	/* A failure here is no failure of probe: perf needs no PE, and each load says why. */
	if (!apmu_pe_start(pe, why))
		apmu_pe_park(pe);
	return 0;
}
