// SPDX-License-Identifier: GPL-2.0-only
/* Logging task switches, and blaming a job's neighbours from the logs. */
#include <linux/percpu.h>

#include "culprits.h"

static void apmu_log_task(struct apmu_logged_switch *entry, const struct task_struct *task)
{
	entry->pid = task->tgid;
	memcpy(entry->name, task->comm, sizeof(entry->name));
}

void apmu_culprits_switch(struct apmu_culprits *culprits, const struct task_struct *prev,
			  const struct task_struct *next)
{
	struct apmu_switch_log *log = this_cpu_ptr(culprits->logs);
	struct apmu_logged_switch *entry = &log->switches[log->nr % APMU_LOGGED_SWITCHES];

	if (prev) {
		entry->reads = apmu_mark_reads(culprits->counters, smp_processor_id());
		apmu_log_task(entry, prev);
		/* Pairs with apmu_blame_cpu(), so that the entry is whole. */
		smp_store_release(&log->nr, log->nr + 1);
	}
	WRITE_ONCE(log->running, next);
}

void apmu_culprits_stop(struct apmu_culprits *culprits)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu_ptr(culprits->logs, cpu)->running = NULL;
}

void apmu_culprits_mark(struct apmu_culprits *culprits, unsigned long cpus,
			struct apmu_log_marks *marks)
{
	marks->cpus = cpus;
	for (unsigned int cpu = 0; cpus; cpus >>= 1, cpu++) {
		if (!(cpus & 1))
			continue;

		marks->of_cpu[cpu].nr = READ_ONCE(per_cpu_ptr(culprits->logs, cpu)->nr);
		marks->of_cpu[cpu].reads = apmu_mark_reads(culprits->counters, cpu);
	}
}

static u64 apmu_weight(const struct apmu_culprits *culprits, const struct apmu_job_task *task)
{
	return apmu_uncontended_cycles(&culprits->counters->apmu->read_costs, task->llc_reads,
				       task->mem_reads);
}

/* Keeps the list sorted. Where it is full, a new process replaces the lightest if it is heavier. */
static void apmu_add_culprit(const struct apmu_culprits *culprits, struct apmu_job_task *list,
			     struct apmu_job_task new)
{
	struct apmu_job_task *place = list;

	while (place < list + APMU_JOB_CULPRITS - 1 && !(place->cpus && place->pid == new.pid))
		place++;
	if (place->cpus && place->pid == new.pid) {
		new.cpus |= place->cpus;
		new.llc_reads += place->llc_reads;
		new.mem_reads += place->mem_reads;
	}
	if (apmu_weight(culprits, &new) <= apmu_weight(culprits, place))
		return;

	for (; place > list && apmu_weight(culprits, place - 1) < apmu_weight(culprits, &new);
	     place--)
		*place = place[-1];
	*place = new;
}

static void apmu_blame_task(const struct apmu_culprits *culprits, unsigned int cpu,
			    const struct apmu_read_mark *from,
			    const struct apmu_logged_switch *entry, struct apmu_job *job)
{
	struct apmu_job_task task = { .pid = entry->pid, .cpus = BIT(cpu) };
	u64 counts[APMU_NR_READ_TERMS];

	apmu_reads_between(culprits->counters, from, &entry->reads, counts);
	/* The switch was logged just before the mark, or its entry is being overwritten. */
	if ((counts[APMU_READ_COUNT] | counts[APMU_READ_MISSES]) > APMU_COUNT_VALUE / 2)
		return;

	task.llc_reads = counts[APMU_READ_COUNT];
	task.mem_reads = counts[APMU_READ_MISSES];
	strscpy(task.name, entry->name, sizeof(task.name));
	apmu_add_culprit(culprits, job->culprits, task);
}

static void apmu_blame_cpu(const struct apmu_culprits *culprits, const struct apmu_log_marks *marks,
			   unsigned int cpu, struct apmu_job *job)
{
	const struct apmu_switch_log *log = per_cpu_ptr(culprits->logs, cpu);
	/* Pairs with apmu_culprits_switch(). */
	u32 end = smp_load_acquire(&log->nr), nr = marks->of_cpu[cpu].nr;
	const struct task_struct *running = READ_ONCE(log->running);
	const struct apmu_read_mark *from = &marks->of_cpu[cpu].reads;
	struct apmu_logged_switch present = { apmu_mark_reads(culprits->counters, cpu) };

	if (end - nr >= APMU_LOGGED_SWITCHES) {
		nr = end - APMU_LOGGED_SWITCHES + 1;
		from = &log->switches[nr++ % APMU_LOGGED_SWITCHES].reads;
	}
	for (; nr != end; nr++) {
		const struct apmu_logged_switch *entry = &log->switches[nr % APMU_LOGGED_SWITCHES];

		apmu_blame_task(culprits, cpu, from, entry, job);
		from = &entry->reads;
	}

	/* A task is freed by RCU after its last switch, and interrupts are off. */
	if (running) {
		apmu_log_task(&present, running);
		apmu_blame_task(culprits, cpu, from, &present, job);
	}
}

void apmu_culprits_find(struct apmu_culprits *culprits, const struct apmu_log_marks *marks,
			unsigned long cpus, struct apmu_job *job)
{
	unsigned int cpu;

	lockdep_assert_irqs_disabled();
	cpus &= marks->cpus;
	for_each_set_bit(cpu, &cpus, APMU_MAX_CPUS)
		apmu_blame_cpu(culprits, marks, cpu, job);
}
