// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reading a policy's records. The host never writes to a ring, as that would
 * take a pause (E12): it copies an entry, then checks that the PE has not come
 * round to it meanwhile. A policy can scribble on its ring, so nothing read from
 * there is used unchecked.
 */
#include <linux/math64.h>
#include <linux/slab.h>
#include <linux/uio.h>

#include "compat.h"
#include "records.h"

int apmu_ring_init(struct apmu_ring *ring, struct apmu_pe *pe, u32 record_size, u32 capacity,
		   void (*hold_writer)(struct apmu_ring *ring, bool hold))
{
	*ring = (struct apmu_ring){
		.pe = pe,
		.record_size = record_size,
		.capacity = capacity,
		.hold_writer = hold_writer,
	};
	mutex_init(&ring->read_lock);
	spin_lock_init(&ring->lock);

	ring->record = kzalloc(APMU_RECORD_BYTES(record_size), GFP_KERNEL);
	return ring->record ? 0 : -ENOMEM;
}

void apmu_ring_destroy(struct apmu_ring *ring)
{
	kfree(ring->record);
}

static u32 apmu_ring_read_word(struct apmu_ring *ring, u32 offset)
{
	u32 word;

	apmu_pe_read(ring->pe, ring->offset + offset, &word, sizeof(word));
	return word;
}

/* The PE stores the two halves in less time than one read from here takes. */
static u64 apmu_ring_read_head(struct apmu_ring *ring)
{
	u32 high = apmu_ring_read_word(ring, sizeof(u32)), low = apmu_ring_read_word(ring, 0);
	u32 again = apmu_ring_read_word(ring, sizeof(u32));

	return (u64)again << 32 | (again == high ? low : apmu_ring_read_word(ring, 0));
}

/* The first record that is neither delivered nor overwritten. */
static u64 apmu_ring_oldest(const struct apmu_ring *ring, u64 head)
{
	return max(ring->tail, head - min_t(u64, head, ring->capacity));
}

bool apmu_ring_is_empty(struct apmu_ring *ring)
{
	u64 head = apmu_ring_read_head(ring), next;

	spin_lock(&ring->lock);
	next = apmu_ring_oldest(ring, head);
	spin_unlock(&ring->lock);
	return next >= head;
}

void apmu_ring_count(struct apmu_ring *ring, u64 *emitted, u64 *lost)
{
	spin_lock(&ring->lock);
	*emitted = apmu_ring_read_head(ring);
	*lost = apmu_ring_oldest(ring, *emitted) - ring->delivered;
	spin_unlock(&ring->lock);
}

/* Fill in &apmu_ring.record. Returns false if it was overwritten. */
static bool apmu_ring_fetch(struct apmu_ring *ring, u64 sequence)
{
	struct apmu_record *record = ring->record;
	struct apmu_rt_record entry;
	u32 index, offset;

	lockdep_assert_held(&ring->read_lock);
	div_u64_rem(sequence, ring->capacity + 1, &index);
	offset = ring->offset + sizeof(struct apmu_rt_ring) +
		 index * apmu_ring_stride(ring->record_size);
	apmu_pe_read(ring->pe, offset, &entry, offsetof(struct apmu_rt_record, unused));

	record->time = entry.time;
	record->sequence = sequence;
	record->size = min(entry.size, ring->record_size);
	apmu_pe_read(ring->pe, offset + sizeof(entry), record->data, ALIGN(record->size, 4));
	memset(record->data + record->size, 0, ALIGN(record->size, 8) - record->size);

	return apmu_ring_read_word(ring, 0) - (u32)sequence <= ring->capacity;
}

static void apmu_ring_advance(struct apmu_ring *ring, u64 tail, bool delivered)
{
	spin_lock(&ring->lock);
	ring->tail = tail;
	ring->delivered += delivered;
	spin_unlock(&ring->lock);
}

static int apmu_ring_deliver(struct apmu_ring *ring, struct iov_iter *to)
{
	size_t size = APMU_RECORD_BYTES(ring->record->size);

	if (size > iov_iter_count(to))
		return -EINVAL;
	if (copy_to_iter(ring->record, size, to) != size)
		return -EFAULT;

	apmu_ring_advance(ring, ring->record->sequence + 1, true);
	return size;
}

/* For a policy that goes round its ring faster than one record can be copied. */
static int apmu_ring_deliver_newest(struct apmu_ring *ring, struct iov_iter *to)
{
	bool fetched;
	u64 head;

	ring->hold_writer(ring, true);
	head = apmu_ring_read_head(ring);
	fetched = head > ring->tail && apmu_ring_fetch(ring, head - 1);
	ring->hold_writer(ring, false);

	return fetched ? apmu_ring_deliver(ring, to) : 0;
}

/**
 * apmu_ring_read() - deliver whole records, oldest first
 * @ring: the ring
 * @to: where to
 *
 * Return: the bytes delivered, 0 if there is no record, -EINVAL if the first
 * does not fit, -EFAULT or -ERESTARTSYS.
 */
ssize_t apmu_ring_read(struct apmu_ring *ring, struct iov_iter *to)
{
	u64 head, skip = 1;
	ssize_t done = 0;
	int size = 0;

	if (mutex_lock_interruptible(&ring->read_lock))
		return -ERESTARTSYS;

	head = apmu_ring_read_head(ring);
	for (u64 next = apmu_ring_oldest(ring, head); next < head; next = ring->tail) {
		/* Take longer and longer strides, to get ahead of a PE that writes faster. */
		if (!apmu_ring_fetch(ring, next)) {
			apmu_ring_advance(ring, min(next + skip, head), false);
			skip *= 2;
			continue;
		}

		size = apmu_ring_deliver(ring, to);
		if (size < 0)
			break;
		done += size;
		skip = 1;
	}
	if (!size && skip > 1)
		size = apmu_ring_deliver_newest(ring, to);

	mutex_unlock(&ring->read_lock);
	return done ?: size;
}
