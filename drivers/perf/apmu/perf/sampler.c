// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sampling: an alarm interrupts the CPU whose events it counts.
 *
 * perf_event_overflow() is not exported to modules. perf_tp_event(), which is
 * meant for tracepoints, is exported and ends in the same code. Each sample goes
 * through it, so that signals, limits, BPF programs and ring buffers behave as they
 * do for any other event. It does not limit the rate of samples, so this file does.
 */
#include <linux/percpu.h>
#include <linux/sched/task_stack.h>
#include <linux/trace_events.h>

#include <asm/irq_regs.h>

#include "internal.h"

/* The least time that the sampled code runs between two samples, whatever the period. */
#define APMU_MIN_GAP_CYCLES	20000
#define APMU_MAX_STRETCH	20

/*
 * perf sets hw.period_left to 0 to begin a new period. It also does so when the
 * value is far above the period that a frequency asks for, which may be far below
 * our minimum. So the field holds only this mark, and the event has the progress.
 */
#define APMU_PERIOD_BEGUN	1

/**
 * struct apmu_sampling_load - what all sampling events together cost one CPU
 * @nr_events: how many are scheduled
 * @cycles: the time spent on writing samples, modulo 2^32
 */
struct apmu_sampling_load {
	unsigned int nr_events;
	u32 cycles;
};

static DEFINE_PER_CPU(struct apmu_sampling_load, apmu_sampling_load);

static u64 apmu_sampler_period(const struct apmu_task_event *event)
{
	u64 asked = max_t(u64, event->perf->hw.sample_period, APMU_PERF_MIN_PERIOD);

	/* A period beyond the counter's reach cannot be too short. */
	return asked > APMU_COUNT_OVERFLOW ? asked : asked << event->stretch;
}

/* Returns what the alarm has counted since the last call, given its @total. */
static u64 apmu_sampler_advance(struct apmu_task_event *event, u64 total)
{
	u64 events = total - local64_xchg(&event->perf->hw.prev_count, total);

	event->unsampled += events;
	return events;
}

static u64 apmu_sampler_disarm(struct apmu_task_event *event)
{
	event->armed = false;
	return apmu_sampler_advance(event, apmu_alarm_stop(event->claims));
}

void apmu_sampler_read(struct apmu_task_event *event)
{
	local64_add(apmu_sampler_advance(event, apmu_counter_total(event->claims)),
		    &event->perf->count);
}

void apmu_sampler_stop(struct apmu_task_event *event)
{
	local64_add(apmu_sampler_disarm(event), &event->perf->count);
}

void apmu_sampler_start(struct apmu_task_event *event)
{
	u64 period = apmu_sampler_period(event);

	if (!local64_xchg(&event->perf->hw.period_left, APMU_PERIOD_BEGUN))
		event->unsampled = 0;

	event->armed = true;
	apmu_alarm_start(event->claims, period > event->unsampled ? period - event->unsampled : 1);
}

/* Sampling events count each other's samples, so the time spent on any of them is no gap. */
static void apmu_sampler_limit_rate(struct apmu_task_event *event, u32 now)
{
	u32 min_gap = APMU_MIN_GAP_CYCLES * __this_cpu_read(apmu_sampling_load.nr_events);
	u32 outside = now - __this_cpu_read(apmu_sampling_load.cycles);
	u32 gap = outside - event->last_sample;

	event->last_sample = outside;
	if (gap < min_gap && event->stretch < APMU_MAX_STRETCH)
		event->stretch++;
	else if (gap > 4 * min_gap && event->stretch)
		event->stretch--;
}

/* Adds @weight to @perf's count, and has perf take one sample that stands for that many events. */
static void apmu_sampler_submit(struct perf_event *perf, u64 weight)
{
	struct pt_regs *regs = get_irq_regs(), here = {};
	struct trace_entry no_payload;
	HLIST_HEAD(events);
	int context;

	/* The interrupt is late, so it can find the kernel, which such an event must not see. */
	if (perf->attr.exclude_kernel && !(regs && user_mode(regs)))
		regs = current->flags & PF_KTHREAD ? NULL : task_pt_regs(current);

	context = perf->attr.exclude_kernel && !(regs && user_mode(regs)) ?
		  -EINVAL : perf_swevent_get_recursion_context();
	if (context < 0) {
		local64_add(weight, &perf->count);
		return;
	}

	/* An idle CPU can run a forwarded interrupt's handler outside any interrupt. */
	if (!regs) {
		perf_fetch_caller_regs(&here);
		regs = &here;
	}

	/* A software event counts period_left up from minus its last period. */
	perf->hw.last_period = weight;
	local64_set(&perf->hw.period_left, -weight);
	hlist_add_head(&perf->hlist_entry, &events);
	perf_tp_event(0, weight, &no_payload, 0, regs, &events, context, NULL);
	hlist_del_init(&perf->hlist_entry);
	local64_set(&perf->hw.period_left, APMU_PERIOD_BEGUN);
}

/* A sample without a period field is taken for one period, so any others are lost. */
static void apmu_sampler_note_lost(struct perf_event *perf, u64 weight)
{
	u64 period = perf->hw.sample_period;

	if (!perf->attr.freq && !(perf->attr.sample_type & PERF_SAMPLE_PERIOD) && weight > period)
		atomic64_add(div64_u64(weight, period) - 1, &(perf->parent ?: perf)->lost_samples);
}

static void apmu_sampler_take(struct apmu_task_event *event, u64 weight)
{
	struct apmu *apmu = event->claims->apmu;
	u32 start = apmu_timer_now(apmu);

	event->unsampled -= weight;
	apmu_sampler_limit_rate(event, start);
	apmu_sampler_note_lost(event->perf, weight);
	apmu_sampler_submit(event->perf, weight);

	__this_cpu_add(apmu_sampling_load.cycles, apmu_timer_now(apmu) - start);
}

/* The alarm stays stopped meanwhile, so that it does not count what the sample costs. */
static void apmu_sampler_overflow(struct apmu_claim *claim)
{
	struct apmu_task_event *event = container_of(claim, struct apmu_task_event, claims[0]);
	u64 events = apmu_sampler_disarm(event), period = apmu_sampler_period(event);
	/* A late sample stands for all whole periods, and the rest goes towards the next. */
	u64 weight = div64_u64(event->unsampled, period) * period;

	/* Taking the sample adds its weight to the count. */
	local64_add(events - weight, &event->perf->count);
	if (weight)
		apmu_sampler_take(event, weight);

	/* perf can have stopped or restarted the event from within the sample. */
	if (!(event->perf->hw.state & PERF_HES_STOPPED) && !event->armed)
		apmu_sampler_start(event);
}

int apmu_sampler_add(struct apmu *apmu, struct apmu_task_event *event,
		     const struct apmu_selector *selector)
{
	int err = apmu_alarm_get(apmu, event->claims, selector, apmu_pmu_claim_flags(event->perf),
				 apmu_sampler_overflow);

	if (!err)
		__this_cpu_inc(apmu_sampling_load.nr_events);

	return err;
}

void apmu_sampler_del(struct apmu_task_event *event)
{
	apmu_counter_put(event->claims);
	__this_cpu_dec(apmu_sampling_load.nr_events);
}
