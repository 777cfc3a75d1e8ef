/* SPDX-License-Identifier: GPL-2.0-only */
/* The records of the newest jobs that were late or lost too much, and those who read them. */
#ifndef APMU_LATE_JOBS_H
#define APMU_LATE_JOBS_H

#include <linux/apmu.h>
#include <linux/irq_work.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

/**
 * struct apmu_late_jobs - the records
 * @apmu: the device
 * @notify: hears that there is a new one, in an interrupt
 * @wake: calls that and wakes @readers, which a task switch cannot do
 * @readers: wait for @ring
 * @groups: a bit for each that has had one since &apmu_budgets.changed was last told
 * @lock: guards what follows
 * @written: how many there have been
 * @ring: the newest
 */
struct apmu_late_jobs {
	struct apmu *apmu;
	void (*notify)(struct apmu *apmu);
	struct irq_work wake;
	wait_queue_head_t readers;
	unsigned long groups;
	raw_spinlock_t lock;
	u64 written;
	struct apmu_job ring[APMU_JOBS_KEPT];
};

void apmu_late_jobs_init(struct apmu_late_jobs *late, struct apmu *apmu,
			 void (*notify)(struct apmu *apmu));
/* For these two, interrupts must be off. */
void apmu_late_jobs_add(struct apmu_late_jobs *late, const struct apmu_job *job);
/* The records that are kept of @group are no longer that id's. */
void apmu_late_jobs_disown(struct apmu_late_jobs *late, u32 group);

#endif /* APMU_LATE_JOBS_H */
