// SPDX-License-Identifier: GPL-2.0-only
/* What each group has used and suffered. */
#include "budget/internal.h"
#include "stall/stall.h"

void apmu_usage_update(struct apmu_budgets *budgets)
{
	apmu_placement_settle(budgets);
	apmu_occupancy_update(budgets);
}

static void apmu_usage_add(struct apmu_budgets *budgets, int id, struct apmu_group_counts *counts)
{
	counts->read_bytes += budgets->counted[id][APMU_MEM_READS] * budgets->rates.line_bytes;
	counts->written_bytes += budgets->counted[id][APMU_MEM_WRITES] * budgets->rates.line_bytes;
	counts->occupancy_bytes += apmu_occupancy_bytes(budgets, id);
}

bool apmu_usage_of(struct apmu_budgets *budgets, int id, struct apmu_group_counts *counts)
{
	lockdep_assert_held(&budgets->lock);
	*counts = (struct apmu_group_counts){};
	apmu_usage_add(budgets, id, counts);
	for (int child = APMU_NR_CONTROL_IDS; child < APMU_NR_GROUP_IDS; child++)
		if (budgets->regime->exists & BIT_ULL(child) &&
		    budgets->regime->control_of[child] == id)
			apmu_usage_add(budgets, child, counts);

	return id != APMU_DEFAULT_GROUP || budgets->regime->meters.nr;
}

bool apmu_budgets_usage(struct apmu *apmu, int id, struct apmu_group_counts *counts)
{
	struct apmu_budgets *budgets = apmu->budgets;
	bool counted;

	scoped_guard(raw_spinlock_irq, &budgets->lock) {
		apmu_usage_update(budgets);
		counted = apmu_usage_of(budgets, id, counts);
	}
	if (id < APMU_NR_CONTROL_IDS)
		apmu_account_stalls(apmu, id, &counts->stalls, &counts->stalled_ns);

	return counted;
}

static bool apmu_is_part_of(const struct apmu_regime *regime, int part, int id)
{
	return part == id || (regime->exists & BIT_ULL(part) && regime->control_of[part] == id);
}

/* What is booked, and what the counters have gained since. */
static void apmu_count_events(struct apmu_budgets *budgets, int id, u64 *events)
{
	const struct apmu_regime *regime = budgets->regime;

	memset64(events, 0, APMU_NR_TRAFFIC);
	for (int part = 0; part < APMU_NR_GROUP_IDS; part++) {
		if (!apmu_is_part_of(regime, part, id))
			continue;
		for (int traffic = 0; traffic < APMU_NR_TRAFFIC; traffic++)
			events[traffic] += budgets->counted[part][traffic];
	}

	for (unsigned int i = 0; i < regime->meters.nr; i++) {
		struct apmu_meter meter = regime->meters.meter[i];
		const struct apmu_place *place;

		if (!meter.cpus)
			continue;

		place = per_cpu_ptr(budgets->places, __ffs(meter.cpus));
		if (apmu_is_part_of(regime, place->group, id))
			events[meter.traffic] += apmu_meter_advance(&meter);
	}
}

bool apmu_budgets_traffic(struct apmu *apmu, int id, struct apmu_group_counts *counts)
{
	struct apmu_budgets *budgets = apmu->budgets;
	u64 events[APMU_NR_TRAFFIC];
	unsigned int seq;

	do {
		seq = raw_read_seqcount_begin(&budgets->counted_seq);
		apmu_count_events(budgets, id, events);
	} while (read_seqcount_retry(&budgets->counted_seq, seq));

	*counts = (struct apmu_group_counts){
		.read_bytes = events[APMU_MEM_READS] * budgets->rates.line_bytes,
		.written_bytes = events[APMU_MEM_WRITES] * budgets->rates.line_bytes,
	};

	return id != APMU_DEFAULT_GROUP || budgets->regime->meters.nr;
}

void apmu_budgets_stalls(struct apmu *apmu, int id, u64 *count, u64 *ns)
{
	apmu_account_stalls(apmu, id, count, ns);
}

/* As of the last switch or sample, so that this too needs no lock. */
void apmu_budgets_system_traffic(struct apmu *apmu, int id, u64 events[APMU_NR_TRAFFIC])
{
	for (int traffic = 0; traffic < APMU_NR_TRAFFIC; traffic++)
		events[traffic] = READ_ONCE(apmu->budgets->debts[id].system[traffic]);
}

u32 apmu_budgets_burst_us(struct apmu *apmu, int id)
{
	const struct apmu_group *group = &apmu->budgets->setup.groups[id];
	u64 ns = group->burst_is_set ? 0 : apmu_cycles_to_ns(apmu, apmu_account_burst(apmu, id));

	return max_t(u32, group->burst_us, div_u64(ns, NSEC_PER_USEC));
}

void apmu_budgets_job_stats(struct apmu *apmu, int id, struct apmu_job_stats *stats)
{
	const struct apmu_jobs *jobs = &apmu->budgets->jobs;

	/* A job that ends meanwhile may be in some of the figures only. */
	data_race(memcpy(stats, &jobs->recorder.stats[id], sizeof(*stats)));
	stats->lead = jobs->rules.terms[id].lead ?: READ_ONCE(jobs->lead);
	stats->counts_lost = apmu->budgets->reads.is_held_for_groups;
}

void apmu_budgets_reset_job_stats(struct apmu *apmu, int id)
{
	apmu_jobs_reset_stats(&apmu->budgets->jobs, id);
}
