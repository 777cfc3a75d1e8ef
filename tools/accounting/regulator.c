// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs the built regulator on the model's PE, with two states that differ only in is_general.
 * One takes the pass in assembly and the other the pass in C. Both must match a 64-bit count.
 */
#include <apmu/context.h>

#include "../soundness/machine.c"
#include "accounting.h"
#include "fw/regulator.h"

/* Enough for both halves of the unrolled loop, and its branch back. */
#define NR_BUCKETS	3
#define NR_TERMS	APMU_REGULATOR_FAST_TERMS
#define NR_PASSES	300

#define COUNTER(n)	(0x10407000 + (n) * 0x1000)
#define COUNT_MASK	0x7fffffff

/* Words of the DSPM stand in for the registers, so that the time can jump. */
enum { TIMER, STAMP, QUIET, LONG_BURSTS, FIRST_GROUP };
#define REGISTER(n)	(START + 4 * (n))
#define CONTEXT(kind)	(START + 0x1000 + 0x4000 * (kind))
#define STATE(kind)	(CONTEXT(kind) + sizeof(struct apmu_context))
#define IN_STATE(kind, member) (STATE(kind) + offsetof(struct apmu_regulator_state, member))

#define CALLER_AT(hook)	((hook) == APMU_HOOK_PERIOD ? 0 : 0x100)
#define CODE_AT		0x200

struct account {
	u32 counts[NR_TERMS];
	s64 ahead;
};

static struct { int wraps, full, held, forgiven; } seen;

void load_regulator(const char *qemu, const char *path)
{
	static union {
		struct apmu_image_header header;
		u8 bytes[1 << 16];
	} image;
	static const int hooks[] = { APMU_HOOK_PERIOD, APMU_HOOK_UPDATE };
	const struct apmu_image_part *part = &image.header.code;
	FILE *file = fopen(path, "r");
	struct code code = {};

	if (!file || fread(&image, 1, sizeof(image), file) != image.header.size ||
	    image.header.magic != APMU_IMAGE_MAGIC)
		errx(2, "cannot read a compiled policy from %s", path);
	fclose(file);

	/* Each calls its hook for both states. */
	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++) {
		u32 entry = CODE_AT + image.header.hooks[hooks[i]] - part->offset;

		code.size = CALLER_AT(hooks[i]);
		load_value(&code, SP, CONTEXT(0));
		for (int kind = 0; kind < 2; kind++) {
			load_value(&code, TP, CONTEXT(kind));
			load_value(&code, A0, STATE(kind));
			append(&code, JAL(RA, entry - code.size));
		}
		append(&code, SPIN);
	}

	machine_start(qemu);
	copy_in(ISPM, code.bytes, CODE_AT);
	copy_in(ISPM + CODE_AT, image.bytes + part->offset, part->size);
}

static void call_hook(int hook)
{
	set(STATUS, 1);
	set(RUN, 100);
	set(BOOT, ISPM + CALLER_AT(hook));
	set(STATUS, 0);
	set(RUN, 20000);
}

/* Bucket n is for group n, which runs on CPU n. */
static void install(struct apmu_regulator_state *state, struct account *accounts, u32 now)
{
	struct apmu_regulator_table *table = state->tables;

	*table = (struct apmu_regulator_table){
		.timer = REGISTER(TIMER), .stamp = REGISTER(STAMP), .quiet = REGISTER(QUIET),
		.quiet_length = REGISTER(QUIET),
		.long_bursts = REGISTER(LONG_BURSTS), .nr_buckets = NR_BUCKETS,
	};
	for (int n = 0; n < NR_BUCKETS; n++) {
		struct apmu_regulator_bucket *bucket = &table->buckets[n];

		*bucket = (struct apmu_regulator_bucket){
			.bursts = { between(2500, 100 * MS) * APMU_REGULATOR_SCALE },
			.allowance = 4 * MS * APMU_REGULATOR_SCALE,
			.ceiling = APMU_REGULATOR_CEILING,
			.group = n,
			.paid = now * APMU_REGULATOR_SCALE,
		};
		table->cpus[n].group_register = REGISTER(FIRST_GROUP + n);
		table->cpus[n].members = BIT(n) | BIT(n + APMU_REGULATOR_SOURCE_SHIFT);
		table->sources[n][NR_TERMS] = APMU_NO_COUNTER;
		set(REGISTER(FIRST_GROUP + n), n);
		for (int term = 0; term < NR_TERMS; term++) {
			bucket->costs[term] = 2 * between(200, 30000);
			table->sources[n][term] = n * NR_TERMS + term;
			accounts[n].counts[term] = COUNT_MASK - between(0, 50000);
			set(COUNTER(n * NR_TERMS + term), accounts[n].counts[term]);
		}
	}

	for (int kind = 0; kind < 2; kind++) {
		for (int n = 0; n < NR_BUCKETS; n++)
			table->buckets[n].is_general = kind;
		copy_in(STATE(kind), (void *)state, sizeof(*state));
	}
	set(REGISTER(TIMER), now);
	set(REGISTER(STAMP), BIT(NR_BUCKETS) - 1);
	set(REGISTER(QUIET), 0);
	set(REGISTER(LONG_BURSTS), 0);
	call_hook(APMU_HOOK_UPDATE);
	for (int kind = 0; kind < 2; kind++)
		expect_at_most("buckets of the other kind", get(IN_STATE(kind, first[!kind])), 0);
}

/* Spends about @percent of the budget, in the regulator's fractions of a cycle. */
static void spend(const struct apmu_regulator_bucket *bucket, struct account *account,
		  s64 elapsed, int percent)
{
	int term = random() % NR_TERMS;
	s64 events = elapsed * percent / 100 / bucket->costs[term];

	seen.wraps += account->counts[term] + events > COUNT_MASK;
	account->counts[term] = (account->counts[term] + events) & COUNT_MASK;
	set(COUNTER(bucket->group * NR_TERMS + term), account->counts[term]);

	account->ahead += events * bucket->costs[term] - elapsed;
	seen.full += account->ahead < 0;
	seen.forgiven += account->ahead > bucket->ceiling;
	account->ahead = clamp_t(s64, account->ahead, 0, bucket->ceiling);
}

static void compare(const struct apmu_regulator_bucket *buckets, const struct account *accounts,
		    u32 now, int kind)
{
	u32 held = 0;

	for (int n = 0; n < NR_BUCKETS; n++) {
		s32 ahead = get(IN_STATE(kind, tables[0].buckets[n].paid)) -
			    now * APMU_REGULATOR_SCALE;

		/* The assembly leaves that to the next pass. */
		if (kind == APMU_REGULATOR_SIMPLE)
			ahead = clamp(ahead, 0, buckets[n].ceiling);
		expect_at_most("the error of a debt", llabs(ahead - accounts[n].ahead), 0);
		held |= (accounts[n].ahead > buckets[n].bursts[false]) << n;
	}
	seen.held += !!held;
	expect_at_most("the mask of CPUs wrongly held or let go",
		       get(CONTEXT(kind) + offsetof(struct apmu_context, throttle)) ^ held, 0);
}

void test_regulator(void)
{
	struct apmu_regulator_state state = {};
	const struct apmu_regulator_bucket *buckets = state.tables[0].buckets;
	struct account accounts[NR_BUCKETS] = {};
	u32 now = -between(0, SECOND);

	memset(&seen, 0, sizeof(seen));
	describe("a new table");
	install(&state, accounts, now);
	for (int pass = 0; pass < NR_PASSES; pass++) {
		s64 elapsed = ONE_OF(2000, between(1, 1 << 19), between(1, 1 << 23));
		/* Up to the ceiling, and then down until the bucket is full. */
		int most_percent = pass < NR_PASSES / 3 ? 500 : pass < NR_PASSES * 5 / 6 ? 20 : 200;

		now += elapsed;
		set(REGISTER(TIMER), now);
		for (int n = 0; n < NR_BUCKETS; n++)
			spend(&buckets[n], &accounts[n], elapsed * APMU_REGULATOR_SCALE,
			      between(0, most_percent));
		call_hook(APMU_HOOK_PERIOD);
		for (int kind = 0; kind < 2; kind++) {
			describe("pass %d in %s", pass, kind ? "C" : "assembly");
			compare(buckets, accounts, now, kind);
		}
	}

	describe("all passes");
	for (int n = 0; n < NR_BUCKETS; n++)
		expect_at_most("the difference in overruns",
			       get(IN_STATE(0, tables[0].buckets[n].overruns)) -
			       get(IN_STATE(1, tables[0].buckets[n].overruns)), 0);
	expect_at_most("cases that never arose",
		       !seen.wraps + !seen.full + !seen.held + !seen.forgiven, 0);
}
