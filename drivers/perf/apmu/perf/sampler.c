// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sampling: a private counter that interrupts the CPU whose events it counts.
 *
 * Requesting an interrupt sleeps, so a sampler is set up when its event is
 * opened, not when it is scheduled. perf_event_overflow() is closed to modules,
 * so this file calls the event's handler and limits the rate itself. perf's
 * tick still adjusts the period of an event that asks for a frequency.
 */
#include <linux/apmu.h>
#include <linux/apmu_perf.h>
#include <linux/percpu.h>
#include <linux/slab.h>

#include <asm/irq_regs.h>

#include "hw/hw.h"
#include "sampler.h"

/* The interrupted code gets about this long for each sample, whatever the period. */
#define MIN_GAP_CYCLES	20000
#define MAX_STRETCH	20

/**
 * struct apmu_sampler - a sampling counter for one CPU
 * @claim: the counter
 * @event: the event that is scheduled on it, or NULL
 * @loaded: its value when @event's count was last updated
 * @stretch: the period is doubled this many times, to limit the rate
 * @last_sample: the time of its last sample, less &sampling_load.cycles
 * @selector: what it counts
 * @cpu: which CPU it interrupts
 * @opener: the process whose events use it
 * @users: how many they are
 * @node: in samplers
 */
struct apmu_sampler {
	struct apmu_claim claim;
	struct perf_event *event;
	u32 loaded;
	unsigned int stretch;
	u32 last_sample;

	struct apmu_selector selector;
	unsigned int cpu;
	pid_t opener;
	unsigned int users;
	struct list_head node;
};

/**
 * struct sampling_load - what all samplers together cost one CPU
 * @attached: how many have an event
 * @cycles: the time spent on writing samples, modulo 2^32
 */
struct sampling_load {
	unsigned int attached;
	u32 cycles;
};

static DEFINE_PER_CPU(struct sampling_load, sampling_load);
static LIST_HEAD(samplers);
static DEFINE_MUTEX(samplers_lock);

/*
 * Events since @event's last sample. hw.period_left cannot serve: perf resets
 * it to suit a period that may be far below the minimum.
 */
static local64_t *unsampled(struct perf_event *event)
{
	return &event->hw.prev_count;
}

static u64 period(const struct apmu_sampler *sampler)
{
	u64 asked = max_t(u64, sampler->event->hw.sample_period, APMU_PERF_MIN_PERIOD);

	/* A period beyond the counter's reach cannot be too short. */
	return asked > APMU_COUNT_OVERFLOW ? asked : asked << sampler->stretch;
}

void apmu_sampler_read(struct apmu_sampler *sampler)
{
	u32 now = apmu_counter_read(&sampler->claim);
	u32 events = (now - sampler->loaded) & APMU_COUNT_VALUE;

	sampler->loaded = now;
	local64_add(events, &sampler->event->count);
	local64_add(events, unsampled(sampler->event));
}

static void load(struct apmu_sampler *sampler, u32 value)
{
	apmu_doorbell_write(&sampler->claim, value);
	sampler->loaded = value;
}

void apmu_sampler_start(struct apmu_sampler *sampler)
{
	s64 left = period(sampler) - local64_read(unsampled(sampler->event));

	load(sampler, APMU_COUNT_OVERFLOW - clamp_t(s64, left, 1, APMU_COUNT_OVERFLOW));
	apmu_counter_resume(&sampler->claim);
}

void apmu_sampler_stop(struct apmu_sampler *sampler)
{
	apmu_counter_pause(&sampler->claim);
	/* The read must not overtake the pause. */
	mb();
	apmu_sampler_read(sampler);
	load(sampler, 0);
}

static u32 timer_now(struct apmu_sampler *sampler)
{
	return readl_relaxed(sampler->claim.apmu->regs + APMU_TIMER_LO);
}

/* Samplers count each other's handlers, so time spent in any of them is not a gap. */
static void limit_rate(struct apmu_sampler *sampler, u32 now)
{
	u32 min_gap = MIN_GAP_CYCLES * __this_cpu_read(sampling_load.attached);
	u32 outside = now - __this_cpu_read(sampling_load.cycles);
	u32 gap = outside - sampler->last_sample;

	sampler->last_sample = outside;
	if (gap < min_gap && sampler->stretch < MAX_STRETCH)
		sampler->stretch++;
	else if (gap > 4 * min_gap && sampler->stretch)
		sampler->stretch--;
}

static void take_sample(struct apmu_sampler *sampler)
{
	struct perf_event *event = sampler->event;
	u64 events = local64_read(unsampled(event)), weight = period(sampler);
	perf_overflow_handler_t handler = READ_ONCE(event->overflow_handler);
	u32 start = timer_now(sampler);
	struct perf_sample_data data;

	/* What came after the overflow goes towards the next sample, if it is only skid. */
	if (events / 2 >= weight)
		weight = events;
	local64_sub(weight, unsampled(event));
	limit_rate(sampler, start);

	event->hw.last_period = weight;
	event->pending_kill = POLL_IN;
	perf_sample_data_init(&data, 0, weight);
	handler(event, &data, get_irq_regs());

	__this_cpu_add(sampling_load.cycles, timer_now(sampler) - start);
}

static void sampler_irq(void *data)
{
	struct apmu_sampler *sampler = data;

	/* The PLIC keeps a request whose line has dropped, as it does when an event stops. */
	if (!sampler->event || !(apmu_counter_read(&sampler->claim) & APMU_COUNT_OVERFLOW))
		return;

	/* Stopped, the counter does not see what writing the sample costs. */
	apmu_sampler_stop(sampler);
	if (local64_read(unsampled(sampler->event)) >= period(sampler))
		take_sample(sampler);

	/* A tracepoint in the event's group can have made perf throttle it meanwhile. */
	if (!(sampler->event->hw.state & PERF_HES_STOPPED))
		apmu_sampler_start(sampler);
}

bool apmu_sampler_attach(struct apmu_sampler *sampler, struct perf_event *event)
{
	if (sampler->event)
		return false;

	sampler->event = event;
	__this_cpu_inc(sampling_load.attached);
	return true;
}

void apmu_sampler_detach(struct apmu_sampler *sampler)
{
	sampler->event = NULL;
	__this_cpu_dec(sampling_load.attached);
}

static int claim_counter(struct apmu *apmu, struct apmu_sampler *sampler)
{
	char why[APMU_TEXT_SIZE];
	int err;

	err = apmu_counter_get(apmu, &sampler->claim, &sampler->selector, APMU_CLAIM_IRQ,
			       "perf sampling");
	if (err)
		return err;

	apmu_counter_pause(&sampler->claim);
	load(sampler, 0);

	err = apmu_irq_request(apmu, sampler->claim.index, sampler->cpu, sampler->claim.owner,
			       sampler_irq, sampler, why);
	if (err)
		apmu_counter_put(&sampler->claim);

	return err;
}

/*
 * "perf record -p" opens an event for each thread and CPU. Only one thread runs
 * on a CPU at a time, so one process's equal events share a sampler.
 */
struct apmu_sampler *apmu_sampler_get(struct apmu *apmu, const struct apmu_selector *selector,
				      unsigned int cpu)
{
	struct apmu_sampler *sampler;
	int err;

	guard(mutex)(&samplers_lock);
	list_for_each_entry(sampler, &samplers, node) {
		if (sampler->claim.apmu == apmu && sampler->cpu == cpu &&
		    sampler->opener == current->tgid &&
		    apmu_same_selector(&sampler->selector, selector)) {
			sampler->users++;
			return sampler;
		}
	}

	sampler = kzalloc(sizeof(*sampler), GFP_KERNEL);
	if (!sampler)
		return ERR_PTR(-ENOMEM);

	sampler->selector = *selector;
	sampler->cpu = cpu;
	sampler->opener = current->tgid;
	sampler->users = 1;
	err = claim_counter(apmu, sampler);
	if (err) {
		kfree(sampler);
		return ERR_PTR(err);
	}

	list_add(&sampler->node, &samplers);
	return sampler;
}

void apmu_sampler_put(struct apmu_sampler *sampler)
{
	guard(mutex)(&samplers_lock);
	if (--sampler->users)
		return;

	list_del(&sampler->node);
	apmu_irq_free(sampler->claim.apmu, sampler->claim.index);
	apmu_counter_put(&sampler->claim);
	kfree(sampler);
}
