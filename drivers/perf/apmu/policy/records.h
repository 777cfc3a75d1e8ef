/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading a policy's records from its ring in the DSPM, which the PE overwrites. */
#ifndef APMU_RECORDS_H
#define APMU_RECORDS_H

#include <linux/mutex.h>

#include "pe/pe.h"

struct iov_iter;

/**
 * struct apmu_ring - the driver's side of a &struct apmu_rt_ring
 * @pe: whose DSPM it is in
 * @offset: where
 * @record_size: the most data in a record; 0 if the policy emits none
 * @capacity: the records that it keeps, beside the one being built
 * @hold_writer: keeps the policy from running, or lets it go on; may sleep
 * @read_lock: serialises readers
 * @record: the record on its way to a reader
 * @lock: lets others count records while a reader waits for user memory
 * @tail: the next record to deliver, unless it has been overwritten
 * @delivered: how many records readers have got
 */
struct apmu_ring {
	struct apmu_pe *pe;
	u32 offset;
	u32 record_size;
	u32 capacity;
	void (*hold_writer)(struct apmu_ring *ring, bool hold);
	struct mutex read_lock;	/* guards record */
	struct apmu_record *record;
	spinlock_t lock;	/* guards tail and delivered */
	u64 tail;
	u64 delivered;
};

static inline u32 apmu_ring_stride(u32 record_size)
{
	return sizeof(struct apmu_rt_record) + ALIGN(record_size, 8);
}

/* The bytes of DSPM that it takes. */
static inline u64 apmu_ring_size(const struct apmu_ring *ring)
{
	return sizeof(struct apmu_rt_ring) +
	       (ring->capacity + 1ULL) * apmu_ring_stride(ring->record_size);
}

/* The caller sets &apmu_ring.offset. */
int apmu_ring_init(struct apmu_ring *ring, struct apmu_pe *pe, u32 record_size, u32 capacity,
		   void (*hold_writer)(struct apmu_ring *ring, bool hold));
void apmu_ring_destroy(struct apmu_ring *ring);

bool apmu_ring_is_empty(struct apmu_ring *ring);
void apmu_ring_count(struct apmu_ring *ring, u64 *emitted, u64 *lost);
ssize_t apmu_ring_read(struct apmu_ring *ring, struct iov_iter *to);

#endif /* APMU_RECORDS_H */
