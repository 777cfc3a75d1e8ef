// SPDX-License-Identifier: GPL-2.0-only
#include <kunit/test.h>

#include "policy/records.c"

#define CAPACITY	6

/* A record's data is its sequence number. */
struct delivery {
	u64 time;
	u64 sequence;
	u32 size;
	u32 reserved;
	u64 data;
};

/**
 * struct fake - a ring, and a PE that writes to it
 * @pe: stands for the PE
 * @ring: under test
 * @per_copy: how many records the PE emits whenever the host copies one
 * @is_held: it emits none for now
 * @head: the start of the DSPM
 * @entries: the rest
 */
struct fake {
	struct apmu_pe pe;
	struct apmu_ring ring;
	unsigned int per_copy;
	bool is_held;
	u64 head;
	struct {
		struct apmu_rt_record record;
		u64 data;
	} entries[CAPACITY + 1];
};

static void emit(struct fake *fake, unsigned int records)
{
	while (records--) {
		u64 sequence = fake->head++;

		fake->entries[sequence % (CAPACITY + 1)].record.size = sizeof(sequence);
		fake->entries[sequence % (CAPACITY + 1)].data = sequence;
		/* The next is half built. */
		fake->entries[fake->head % (CAPACITY + 1)].data = U64_MAX;
	}
}

void apmu_pe_read(struct apmu_pe *pe, u32 offset, void *data, size_t size)
{
	struct fake *fake = container_of(pe, struct fake, pe);

	if (data == fake->ring.record->data && !fake->is_held)
		emit(fake, fake->per_copy);
	memcpy(data, (void *)fake + offsetof(struct fake, head) + offset, size);
}

static void hold_writer(struct apmu_ring *ring, bool hold)
{
	container_of(ring, struct fake, ring)->is_held = hold;
}

/* Returns how many were delivered, having checked each. */
static size_t read_all(struct kunit *test, struct delivery *records)
{
	struct kvec vector = { records, CAPACITY * sizeof(*records) };
	struct fake *fake = test->priv;
	struct iov_iter to;
	ssize_t size;

	iov_iter_kvec(&to, ITER_DEST, &vector, 1, vector.iov_len);
	size = apmu_ring_read(&fake->ring, &to);
	KUNIT_ASSERT_GE(test, size, 0);
	for (size_t i = 0; i < size / sizeof(*records); i++)
		KUNIT_EXPECT_EQ(test, records[i].data, records[i].sequence);
	return size / sizeof(*records);
}

static u64 lost(struct fake *fake)
{
	u64 emitted, count;

	apmu_ring_count(&fake->ring, &emitted, &count);
	return count;
}

static void sequence_numbers_pass_32_bits(struct kunit *test)
{
	struct delivery records[CAPACITY];
	struct fake *fake = test->priv;

	fake->head = BIT_ULL(32) - 10;
	emit(fake, 13);

	KUNIT_ASSERT_EQ(test, read_all(test, records), CAPACITY);
	KUNIT_EXPECT_EQ(test, records[0].sequence, BIT_ULL(32) - 3);
	KUNIT_EXPECT_EQ(test, lost(fake), BIT_ULL(32) - 3);
	KUNIT_EXPECT_TRUE(test, apmu_ring_is_empty(&fake->ring));
}

static void a_record_overwritten_during_its_copy_is_lost(struct kunit *test)
{
	struct delivery records[CAPACITY];
	struct fake *fake = test->priv;

	/* Records 0 and 1 are overwritten as they are copied, and the stride skips 2. */
	emit(fake, CAPACITY);
	fake->per_copy = 1;
	KUNIT_ASSERT_EQ(test, read_all(test, records), 3);
	KUNIT_EXPECT_EQ(test, records[0].sequence, 3);
	KUNIT_EXPECT_EQ(test, lost(fake), 3);
}

static void the_newest_record_arrives_however_fast_the_pe_is(struct kunit *test)
{
	struct delivery records[CAPACITY];
	struct fake *fake = test->priv;

	emit(fake, CAPACITY);
	fake->per_copy = 100;
	KUNIT_ASSERT_EQ(test, read_all(test, records), 1);
	KUNIT_EXPECT_EQ(test, records[0].sequence, fake->head - 1);
	KUNIT_EXPECT_EQ(test, lost(fake), fake->head - 1);
	KUNIT_EXPECT_FALSE(test, fake->is_held);
}

static void a_ruined_ring_is_read_within_its_bounds(struct kunit *test)
{
	struct delivery records[CAPACITY];
	struct fake *fake = test->priv;

	emit(fake, 2);
	fake->entries[0].record.size = U32_MAX;
	KUNIT_ASSERT_EQ(test, read_all(test, records), 2);
	KUNIT_EXPECT_EQ(test, records[0].size, sizeof(u64));

	fake->head = 0;
	KUNIT_EXPECT_EQ(test, read_all(test, records), 0);
	KUNIT_EXPECT_TRUE(test, apmu_ring_is_empty(&fake->ring));
}

static int ring_init(struct kunit *test)
{
	struct fake *fake = kunit_kzalloc(test, sizeof(*fake), GFP_KERNEL);

	test->priv = fake;
	if (!fake)
		return -ENOMEM;
	return apmu_ring_init(&fake->ring, &fake->pe, sizeof(u64), CAPACITY, hold_writer);
}

static void ring_exit(struct kunit *test)
{
	struct fake *fake = test->priv;

	if (fake)
		apmu_ring_destroy(&fake->ring);
}

static struct kunit_case ring_cases[] = {
	KUNIT_CASE(sequence_numbers_pass_32_bits),
	KUNIT_CASE(a_record_overwritten_during_its_copy_is_lost),
	KUNIT_CASE(the_newest_record_arrives_however_fast_the_pe_is),
	KUNIT_CASE(a_ruined_ring_is_read_within_its_bounds),
	{}
};

static struct kunit_suite ring_suite = {
	.name = "apmu_ring",
	.init = ring_init,
	.exit = ring_exit,
	.test_cases = ring_cases,
};

kunit_test_suite(ring_suite);
