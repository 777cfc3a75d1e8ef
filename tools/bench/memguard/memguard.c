// SPDX-License-Identifier: GPL-2.0-only
/*
 * A regulator in the manner of MemGuard (Yun et al., RTAS 2013), only to compare with.
 *
 * On each CPU a timer arms a counter with the period's budget. If it overflows,
 * a real-time thread takes the CPU and spins until the next period.
 */
#include <linux/apmu_perf.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/sched/clock.h>

#include "compat.h"

/* So long that apmu_cpu does not stretch it to limit the rate of interrupts. */
#define SAMPLE_PERIOD	BIT_ULL(31)

static unsigned int pmu_type, cpus, period_us = 1000, budget;
module_param(pmu_type, uint, 0444);
MODULE_PARM_DESC(pmu_type, "the perf type of apmu_cpu");
module_param(cpus, uint, 0444);
MODULE_PARM_DESC(cpus, "the mask of CPUs to regulate");
module_param(period_us, uint, 0444);
MODULE_PARM_DESC(period_us, "the period, in microseconds");
module_param(budget, uint, 0444);
MODULE_PARM_DESC(budget, "DRAM reads that each CPU may make in a period");

/**
 * struct guard - one CPU's regulator
 * @timer: starts each period
 * @event: counts its DRAM reads
 * @thread: occupies it while @exhausted
 * @exhausted: this period's budget is spent
 * @stalls: how often @thread has run
 * @waited_ns: and how long it spun
 */
struct guard {
	struct hrtimer timer;
	struct perf_event *event;
	struct task_struct *thread;
	bool exhausted;
	unsigned long stalls;
	unsigned long waited_ns;
};

static DEFINE_PER_CPU(struct guard, guards);
static bool unloading;

static ktime_t period(void)
{
	return ns_to_ktime((u64)period_us * NSEC_PER_USEC);
}

static int get_sum(char *text, const struct kernel_param *param)
{
	unsigned long __percpu *value = (unsigned long __percpu __force *)param->arg;
	unsigned long sum = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(*per_cpu_ptr(value, cpu));

	return sysfs_emit(text, "%lu\n", sum);
}

static const struct kernel_param_ops sum_ops = { .get = get_sum };
module_param_cb(stalls, &sum_ops, (void __force *)&guards.stalls, 0444);
module_param_cb(waited_ns, &sum_ops, (void __force *)&guards.waited_ns, 0444);

static enum hrtimer_restart start_period(struct hrtimer *timer)
{
	struct guard *guard = container_of(timer, struct guard, timer);
	struct perf_event *event = guard->event;

	WRITE_ONCE(guard->exhausted, false);
	event->pmu->stop(event, PERF_EF_UPDATE);
	/* At short periods the CPU may never leave this interrupt otherwise. */
	if (READ_ONCE(unloading))
		return HRTIMER_NORESTART;

	/*
	 * A budget can be far below apmu_cpu's least period, so start near the end of
	 * a long one. sampler.c keeps the events since the last sample in prev_count.
	 */
	local64_set(&event->hw.prev_count, SAMPLE_PERIOD - budget);
	event->pmu->start(event, PERF_EF_RELOAD);

	hrtimer_forward_now(timer, period());
	return HRTIMER_RESTART;
}

static void overflow(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct guard *guard = event->overflow_handler_context;

	WRITE_ONCE(guard->exhausted, true);
	wake_up_process(guard->thread);
}

/* The interrupt that ends the wait is no part of it. */
static void spin(struct guard *guard)
{
	u64 start = local_clock(), last = start;

	for (u64 now = start; READ_ONCE(guard->exhausted); now = local_clock())
		last = now;

	WRITE_ONCE(guard->stalls, guard->stalls + 1);
	WRITE_ONCE(guard->waited_ns, guard->waited_ns + last - start);
}

static int occupy_cpu(void *data)
{
	struct guard *guard = data;

	sched_set_fifo(current);
	for (;;) {
		set_current_state(TASK_INTERRUPTIBLE);
		if (kthread_should_stop())
			break;
		if (!READ_ONCE(guard->exhausted))
			schedule();
		__set_current_state(TASK_RUNNING);
		spin(guard);
	}
	__set_current_state(TASK_RUNNING);

	return 0;
}

static void start_timer(void *data)
{
	struct guard *guard = data;

	hrtimer_start(&guard->timer, period(), HRTIMER_MODE_REL_PINNED_HARD);
}

static int start_guard(unsigned int cpu)
{
	struct guard *guard = per_cpu_ptr(&guards, cpu);
	struct perf_event_attr attr = {
		.type = pmu_type,
		.size = sizeof(attr),
		.config = APMU_PERF_CONFIG(APMU_EVENT_MEM_READ),
		.sample_period = SAMPLE_PERIOD,
		.pinned = 1,
	};
	struct task_struct *thread = kthread_run_on_cpu(occupy_cpu, guard, cpu, "memguard/%u");
	struct perf_event *event;

	if (IS_ERR(thread))
		return PTR_ERR(thread);

	guard->thread = thread;
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, overflow, guard);
	if (IS_ERR(event)) {
		kthread_stop(thread);
		return PTR_ERR(event);
	}

	guard->event = event;
	hrtimer_setup(&guard->timer, start_period, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	return smp_call_function_single(cpu, start_timer, guard, true);
}

static void stop_guards(void)
{
	unsigned int cpu;

	WRITE_ONCE(unloading, true);
	for_each_possible_cpu(cpu) {
		struct guard *guard = per_cpu_ptr(&guards, cpu);

		if (!guard->event)
			continue;
		hrtimer_cancel(&guard->timer);
		perf_event_release_kernel(guard->event);
		WRITE_ONCE(guard->exhausted, false);
		kthread_stop(guard->thread);
	}
}

static int __init start_guards(void)
{
	unsigned int cpu;
	int err = 0;

	if (!period_us || !budget)
		return -EINVAL;

	for_each_online_cpu(cpu)
		if (!err && cpus & BIT(cpu))
			err = start_guard(cpu);
	if (err)
		stop_guards();

	return err;
}

module_init(start_guards);
module_exit(stop_guards);
MODULE_DESCRIPTION("A timer-driven bandwidth regulator, for benchmarks");
MODULE_LICENSE("GPL");
