// SPDX-License-Identifier: GPL-2.0-only
/*
 * How long each group waits for its LLC reads, and how much of that it loses to others.
 *
 * That takes three counters for each CPU, which perf and policies would miss. So they are held
 * only for alerts and for critical groups.
 */
#include "budget/internal.h"
#include "refuse.h"

void apmu_reads_settle(struct apmu_reads *reads, unsigned int cpu, u8 control)
{
	struct apmu_read_mark now = apmu_mark_reads(&reads->counters, cpu);
	u64 counts[APMU_NR_READ_TERMS];

	reads->groups[control].lost +=
		apmu_reads_between(&reads->counters, &reads->marks[cpu], &now, counts);
	for (int term = 0; term < APMU_NR_READ_TERMS; term++)
		reads->groups[control].counts[term] += counts[term];
	reads->marks[cpu] = now;
}

bool apmu_budgets_lost_time(struct apmu *apmu, int id, u64 *cycles)
{
	struct apmu_budgets *budgets = apmu->budgets;
	struct apmu_reads *reads = &budgets->reads;
	unsigned int cpu, seq;
	u64 lost;

	do {
		seq = raw_read_seqcount_begin(&budgets->counted_seq);
		lost = reads->groups[id].lost;
		for_each_possible_cpu(cpu)
			if (per_cpu_ptr(budgets->places, cpu)->control == id)
				lost += apmu_lost_since(&reads->counters, cpu, &reads->marks[cpu]);
	} while (read_seqcount_retry(&budgets->counted_seq, seq));

	/* The part that is not booked yet is an estimate, which can fall a little. */
	reads->groups[id].shown = max(reads->groups[id].shown, lost);
	*cycles = reads->groups[id].shown;

	return reads->is_held_for_groups;
}

static void apmu_reads_release(struct apmu_reads *reads)
{
	for (unsigned int cpu = 0; cpu < APMU_MAX_CPUS; cpu++)
		for (int term = 0; term < APMU_NR_READ_TERMS; term++)
			apmu_counter_put(&reads->claims[cpu][term]);
}

static int apmu_reads_claim(struct apmu_reads *reads, unsigned int cpu)
{
	const struct apmu_event_config config = { APMU_PERF_CONFIG(APMU_EVENT_LOST_TIME) };
	struct apmu_selector selectors[APMU_NR_READ_TERMS];
	struct apmu *apmu = reads->counters.apmu;
	int err = apmu_lost_time_decode_on(apmu, &config, cpu, selectors) ? -EINVAL : 0;

	for (int term = 0; term < APMU_NR_READ_TERMS && !err; term++) {
		struct apmu_claim *claim = &reads->claims[cpu][term];

		err = apmu_counter_get(apmu, claim, &selectors[term], 0, "budgets");
		reads->counters.index[cpu][term] = claim->index;
	}

	return err;
}

static int apmu_reads_start(struct apmu_budgets *budgets)
{
	struct apmu_reads *reads = &budgets->reads;
	unsigned int cpu;
	int err = 0;

	for_each_possible_cpu(cpu)
		err = err ?: apmu_reads_claim(reads, cpu);
	if (err) {
		apmu_reads_release(reads);
		return err;
	}

	guard(raw_spinlock_irq)(&budgets->lock);
	/* Pairs with apmu_mark_reads(). */
	smp_store_release(&reads->counters.generation, reads->counters.generation + 1);
	apmu_placement_settle(budgets);
	return 0;
}

int apmu_reads_get(struct apmu_budgets *budgets, const char *purpose, char *why)
{
	char owners[APMU_TEXT_SIZE];
	int err;

	guard(mutex)(&budgets->reads_lock);
	err = budgets->reads.users ? 0 : apmu_reads_start(budgets);
	if (!err)
		budgets->reads.users++;
	if (!err || !purpose)
		return err;

	apmu_counters_owners(budgets->apmu, owners, sizeof(owners));
	return apmu_refuse(why, err, "%s takes three counters for each CPU. In use: %s.", purpose,
			   owners);
}

void apmu_reads_put(struct apmu_budgets *budgets)
{
	struct apmu_reads *reads = &budgets->reads;

	guard(mutex)(&budgets->reads_lock);
	if (--reads->users)
		return;

	scoped_guard(raw_spinlock_irq, &budgets->lock) {
		apmu_placement_settle(budgets);
		WRITE_ONCE(reads->counters.generation, reads->counters.generation + 1);
	}
	apmu_reads_release(reads);
}

bool apmu_reads_give_up(struct apmu_budgets *budgets)
{
	if (!budgets->reads.is_held_for_groups)
		return false;

	budgets->reads.is_held_for_groups = false;
	apmu_reads_put(budgets);
	return true;
}

void apmu_reads_follow_regime(struct apmu_budgets *budgets)
{
	if (!budgets->regime->critical || !budgets->regime->meters.nr)
		apmu_reads_give_up(budgets);
	else if (!budgets->reads.is_held_for_groups)
		budgets->reads.is_held_for_groups = !apmu_reads_get(budgets, NULL, NULL);
}
