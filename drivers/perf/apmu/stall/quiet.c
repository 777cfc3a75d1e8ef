// SPDX-License-Identifier: GPL-2.0-only
/* When others must be quiet for a critical job, and who is spared from a hush. */
#include <linux/ktime.h>
#include <linux/sched/stat.h>

#include "internal.h"

/* No job is hushed for longer, so a timer that is further off need not be looked at yet. */
#define APMU_HUSH_JIFFIES	(HZ / 8)
/* For rounding, and for a count of jiffies that is late. */
#define APMU_SPARE_JIFFIES	2

void apmu_stall_set_quiet(struct apmu *apmu, const struct apmu_quiet *quiet)
{
	struct apmu_stall *stall = apmu->stall;

	raw_write_seqcount_begin(&stall->quiet_seq);
	stall->quiet = *quiet;
	raw_write_seqcount_end(&stall->quiet_seq);

	/* A task on its way to sleep either is counted by now, or will see the change. */
	smp_mb();
	if (atomic_read(&stall->quiet_sleepers) &&
	    (!quiet->cpus || (s32)(quiet->from - apmu_timer_now(apmu)) > 0))
		irq_work_queue(&stall->end_quiet);
}

void apmu_stall_extend_quiet(struct apmu *apmu, u32 until)
{
	WRITE_ONCE(apmu->stall->quiet.until, until);
}

static void apmu_ask_for_next_quiet(struct apmu_stall *stall)
{
	void (*quiet_is_over)(struct apmu *apmu);

	guard(irqsave)();
	quiet_is_over = READ_ONCE(stall->members.quiet_is_over);
	if (quiet_is_over)
		quiet_is_over(stall->apmu);
}

bool apmu_quiet_now(struct apmu_stall *stall, struct apmu_quiet *quiet)
{
	for (;;) {
		unsigned int seq = raw_read_seqcount_begin(&stall->quiet_seq);
		u32 now;

		*quiet = stall->quiet;
		if (read_seqcount_retry(&stall->quiet_seq, seq))
			continue;
		if (!quiet->cpus && !quiet->yields)
			return false;

		now = apmu_timer_now(stall->apmu);
		if ((s32)(now - quiet->until) < 0)
			return (s32)(now - quiet->from) >= 0 ||
			       quiet->staying & BIT(raw_smp_processor_id());

		apmu_ask_for_next_quiet(stall);
	}
}

bool apmu_take_look(struct apmu_stall *stall)
{
	if (!READ_ONCE(stall->quiet.is_look) ||
	    (s32)(apmu_timer_now(stall->apmu) - READ_ONCE(stall->quiet.until)) < 0)
		return false;

	apmu_ask_for_next_quiet(stall);
	return true;
}

bool apmu_must_yield(struct apmu_stall *stall)
{
	struct apmu_quiet quiet;

	return (apmu_quiet_now(stall, &quiet) && quiet.yields) || quiet.yields_now;
}

void apmu_stall_set_urgent(struct apmu *apmu, int prio)
{
	WRITE_ONCE(apmu->stall->urgent_prio, prio);
}

bool apmu_is_spared(const struct apmu_account *account, const struct task_struct *task)
{
	return !apmu_account_is_hushed(account) ||
	       READ_ONCE(task->prio) <= READ_ONCE(account->stall->urgent_prio) ||
	       task == READ_ONCE(account->stall->quiet.sender);
}

bool apmu_must_hush(struct apmu_account *account, struct apmu_quiet *quiet)
{
	if (current->flags & PF_KTHREAD ? !apmu_account_is_hushed(account) :
					  apmu_is_spared(account, current))
		return false;

	return apmu_quiet_now(account->stall, quiet) && quiet->cpus;
}

/* The lock of that CPU's timers serialises this. */
void apmu_stall_note_timer(struct apmu *apmu, ktime_t expires, unsigned int nr)
{
	struct apmu_stall_cpu *cpu = per_cpu_ptr(apmu->stall->cpus, nr);
	struct apmu_timer_span *span;
	unsigned long delay;

	if (!apmu_is_spared(this_cpu_read(apmu->stall->cpus->account), current))
		return;

	delay = div_u64(clamp_t(s64, expires - ktime_get_coarse(), 0, (s64)INT_MAX * TICK_NSEC),
			TICK_NSEC);
	span = &cpu->spared_timers[delay > APMU_HUSH_JIFFIES];
	if (!span->last || time_after(jiffies, span->last))
		*span = (struct apmu_timer_span){ jiffies + delay, jiffies + delay };
	if (time_before(jiffies + delay, span->first))
		span->first = jiffies + delay;
	if (time_after(jiffies + delay + APMU_SPARE_JIFFIES, span->last))
		span->last = jiffies + delay + APMU_SPARE_JIFFIES;
}

static bool apmu_timers_are_near(const struct apmu_timer_span *span)
{
	return span->last && time_in_range(jiffies, span->first - APMU_HUSH_JIFFIES, span->last);
}

bool apmu_cpu_is_needed(struct apmu_stall_cpu *cpu, const struct apmu_quiet *quiet)
{
	return quiet->reserved & BIT(smp_processor_id()) || READ_ONCE(cpu->opened) == quiet->from ||
	       apmu_timers_are_near(&cpu->spared_timers[false]) ||
	       apmu_timers_are_near(&cpu->spared_timers[true]);
}

bool apmu_cpu_is_reserved(struct apmu_stall_cpu *cpu, const struct apmu_quiet *quiet)
{
	return apmu_cpu_is_needed(cpu, quiet) ||
	       (READ_ONCE(cpu->stall->members.has_spared_tags) && !cpu->thread_is_due &&
		!is_idle_task(current) && !single_task_running());
}

u32 apmu_stall_take_silence_time(struct apmu *apmu)
{
	return xchg(&apmu->stall->silence_time, 0);
}

u32 apmu_stall_silent_cpus(struct apmu *apmu)
{
	unsigned int nr;
	u32 cpus = 0;

	for_each_online_cpu(nr)
		cpus |= READ_ONCE(per_cpu_ptr(apmu->stall->cpus, nr)->is_silent) << nr;

	return cpus;
}
