// SPDX-License-Identifier: GPL-2.0-only
/* The ring of late jobs. Each reader keeps its own position. */
#include <linux/poll.h>

#include "budget/internal.h"

static struct apmu_late_jobs *apmu_late_jobs_of(struct apmu *apmu)
{
	return &apmu->budgets->jobs.recorder.late;
}

void apmu_late_jobs_add(struct apmu_late_jobs *late, const struct apmu_job *job)
{
	scoped_guard(raw_spinlock, &late->lock) {
		struct apmu_job *kept = &late->ring[late->written % APMU_JOBS_KEPT];

		*kept = *job;
		kept->sequence = late->written;
		WRITE_ONCE(late->written, late->written + 1);
	}
	set_bit(job->group, &late->groups);
	irq_work_queue(&late->wake);
}

void apmu_late_jobs_disown(struct apmu_late_jobs *late, u32 group)
{
	guard(raw_spinlock)(&late->lock);
	for (int i = 0; i < APMU_JOBS_KEPT; i++)
		if (late->ring[i].group == group)
			late->ring[i].group = U32_MAX;
}

static void apmu_late_jobs_wake(struct irq_work *work)
{
	struct apmu_late_jobs *late = container_of(work, struct apmu_late_jobs, wake);

	wake_up_interruptible_all(&late->readers);
	late->notify(late->apmu);
}

u64 apmu_late_jobs_position(struct apmu *apmu, bool oldest)
{
	u64 written = READ_ONCE(apmu_late_jobs_of(apmu)->written);

	return written - (oldest ? min_t(u64, written, APMU_JOBS_KEPT) : 0);
}

int apmu_late_jobs_read(struct apmu *apmu, u64 *position, struct apmu_job *job, bool wait)
{
	struct apmu_late_jobs *late = apmu_late_jobs_of(apmu);

	for (;;) {
		scoped_guard(raw_spinlock_irq, &late->lock) {
			*position = max(*position, apmu_late_jobs_position(apmu, true));
			if (*position < late->written) {
				*job = late->ring[(*position)++ % APMU_JOBS_KEPT];
				return 0;
			}
		}
		if (!wait)
			return -EAGAIN;
		if (wait_event_interruptible(late->readers,
					     READ_ONCE(*position) < READ_ONCE(late->written)))
			return -ERESTARTSYS;
	}
}

__poll_t apmu_late_jobs_poll(struct apmu *apmu, u64 position, struct file *file, poll_table *table)
{
	struct apmu_late_jobs *late = apmu_late_jobs_of(apmu);

	poll_wait(file, &late->readers, table);
	return position < READ_ONCE(late->written) ? EPOLLIN | EPOLLRDNORM : 0;
}

void apmu_late_jobs_init(struct apmu_late_jobs *late, struct apmu *apmu,
			 void (*notify)(struct apmu *apmu))
{
	late->apmu = apmu;
	late->notify = notify;
	init_irq_work(&late->wake, apmu_late_jobs_wake);
	init_waitqueue_head(&late->readers);
	raw_spin_lock_init(&late->lock);
}
