// SPDX-License-Identifier: GPL-2.0-only
/* Waiting for a policy's records. */
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/uio.h>

#include "compat.h"
#include "internal.h"

/* Eight policies with rings of this size fit the DSPM. A sandbox takes 2 KiB more. */
#define DEFAULT_RING_SIZE(policy)	((apmu_policy_is_verified(policy) ? 9 : 11) * SZ_1K)

/* However large the ring, its reader hears of a record within this many cycles. */
#define MOST_PATIENCE		2000000
/* A guess at the cycles between the records of a busy activity hook. */
#define ACTIVITY_RECORD_CYCLES	20000

static void apmu_policy_hold_writer(struct apmu_ring *ring, bool hold)
{
	struct apmu_policy *policy = container_of(ring, struct apmu_policy, ring);

	guard(mutex)(&policy->policies->lock);
	apmu_schedule_suspend(policy, hold);
}

int apmu_policy_init_ring(struct apmu_policy *policy, u32 records)
{
	u32 size = policy->image.header->record_size;

	if (!size)
		records = 0;
	else if (!records)
		records = DEFAULT_RING_SIZE(policy) / apmu_ring_stride(size);

	return apmu_ring_init(&policy->ring, &policy->policies->pe, size, records,
			      apmu_policy_hold_writer);
}

/* The cycles in which the policy may fill half of its ring. */
static u32 apmu_policy_patience(struct apmu_policy *policy)
{
	u64 cycles = READ_ONCE(policy->period) ?: MOST_PATIENCE;

	if (policy->wake_events)
		cycles = min_t(u64, cycles, ACTIVITY_RECORD_CYCLES);
	return min_t(u64, cycles * policy->ring.capacity / 2, MOST_PATIENCE);
}

/* If there is nothing to read yet, this has the readers woken when there is. */
static __poll_t apmu_policy_readiness(struct apmu_policy *policy)
{
	bool ended = apmu_policy_has_ended(policy);

	if (!ended && policy->ring.capacity && apmu_ring_is_empty(&policy->ring))
		apmu_pe_wait_start(&policy->policies->pe, &policy->next_record, policy->ring.offset,
				   apmu_policy_patience(policy));

	return (ended ? EPOLLHUP : 0) |
	       (apmu_ring_is_empty(&policy->ring) ? 0 : EPOLLIN | EPOLLRDNORM);
}

__poll_t apmu_policy_poll(struct apmu_policy *policy, struct file *file, poll_table *table)
{
	poll_wait(file, &policy->policies->pe.readers, table);
	return apmu_policy_readiness(policy);
}

ssize_t apmu_policy_read_records(struct apmu_policy *policy, struct iov_iter *to, bool wait)
{
	wait_queue_head_t *readers = &policy->policies->pe.readers;

	if (!iov_iter_count(to))
		return 0;

	for (;;) {
		ssize_t done = apmu_ring_read(&policy->ring, to);
		__poll_t ready;

		if (done)
			return done;

		ready = apmu_policy_readiness(policy);
		if (ready == EPOLLHUP)
			return 0;
		if (!wait && !(ready & EPOLLHUP)) {
			/* A record has just come, and edge-triggered epoll must hear of it. */
			if (ready)
				wake_up_interruptible_all(readers);
			return -EAGAIN;
		}
		if (signal_pending(current) ||
		    wait_event_interruptible(*readers, apmu_policy_readiness(policy)))
			return -ERESTARTSYS;
		cond_resched();
	}
}
