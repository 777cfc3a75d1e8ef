// SPDX-License-Identifier: GPL-2.0-only
/* Enforces the budgets. The driver loads it and writes its tables: see fw/regulator.h. */
#define APMU_UNVERIFIED
#include <apmu/policy.h>

#include "fw/regulator.h"

/* Revision a has no room for the code that closes token buckets, and no use for it. */
#ifndef WITH_TOKEN_BUCKETS
#define WITH_TOKEN_BUCKETS 0
#endif

#define unlikely(x)	__builtin_expect(!!(x), 0)
#define noinline	__attribute__((__noinline__))
#define always_inline	__attribute__((__always_inline__))
#define MEMBER(name)	offsetof(struct apmu_regulator_bucket, name)
#define fast		__attribute__((__optimize__("O2")))

#define ALL_CPUS	((1U << APMU_REGULATOR_CPUS) - 1)

/*
 * The buckets are relinked whenever this bit of the time changes, which is every 4 ms at 250 MHz.
 * That sweep finds the overruns, and keeps an unused bucket's time from wrapping.
 */
#define SWEEP_SHIFT	24

static inline uint32_t read_register(uint32_t address)
{
	uint32_t value;

	__asm__ __volatile__("lw %0, 0(%1)" : "=r"(value) : "r"(address));
	return value;
}

static inline void write_register(uint32_t address, uint32_t value)
{
	__asm__ __volatile__("sw %1, 0(%0)" : : "r"(address), "r"(value));
}

static inline uint32_t read_time(const struct apmu_regulator_state *state)
{
	return read_register(state->timer) * APMU_REGULATOR_SCALE;
}

/* Leaves few values live, so that they fit the registers of compressed instructions. */
static inline always_inline uint32_t add_term(uint32_t sum,
					      const struct apmu_regulator_bucket *bucket,
					      const uint32_t *counters, int term)
{
	sum += apmu_counter_read(counters[term]) * bucket->costs[term];
	__asm__ __volatile__("" : "+r"(sum));
	return sum;
}

static inline always_inline uint32_t weigh(const struct apmu_regulator_table *table,
					   const struct apmu_regulator_bucket *bucket)
{
	const uint32_t *counters = table->sources[0];
	uint32_t sum = 0;

	for (uint32_t sources = bucket->members >> APMU_REGULATOR_SOURCE_SHIFT; sources;
	     sources >>= 1, counters += APMU_REGULATOR_TERMS) {
		if (!(sources & 1))
			continue;
		sum = add_term(add_term(sum, bucket, counters, 0), bucket, counters, 1);
		sum = add_term(add_term(sum, bucket, counters, 2), bucket, counters, 3);
	}

	return sum;
}

/* Gives @bucket other members, and leaves its debt as it is. */
static inline void regroup(const struct apmu_regulator_table *table,
			   struct apmu_regulator_bucket *bucket, uint32_t members)
{
	uint32_t sources = members >> APMU_REGULATOR_SOURCE_SHIFT;
	const uint32_t *counters = table->sources[0];

	if ((members ^ bucket->members) >> APMU_REGULATOR_SOURCE_SHIFT) {
		/* Twice through one copy of weigh(): take the old sum off, then add the new. */
		for (int32_t sign = -1; sign <= 1; sign += 2) {
			bucket->base += sign * weigh(table, bucket);
			bucket->members = members;
			__asm__("" : "+r"(sign));
		}

		for (; sources && !(sources & 1); sources >>= 1)
			counters += APMU_REGULATOR_TERMS;
		bucket->counters[0] = counters[0];
		bucket->counters[1] = counters[1];
		bucket->counters[2] = counters[2];
		bucket->kind = (sources != 1) | bucket->is_general;
	}
	bucket->members = members;
}

static noinline void relink(struct apmu_regulator_state *state)
{
	struct apmu_regulator_table *table = (void *)state->table;
	struct apmu_regulator_bucket *bucket = table->buckets;
	uint32_t *members = state->members, now = read_time(state);

	for (uint32_t *member = members; member < members + APMU_REGULATOR_GLOBAL_GROUP; member++)
		__asm__ __volatile__("sw zero, %0" : "=m"(*member));
	members[APMU_REGULATOR_GLOBAL_GROUP] = table->global_members;
	for (struct apmu_regulator_cpu *cpu = table->cpus; cpu->group_register; cpu++)
		members[read_register(cpu->group_register)] |= cpu->members;

	if (WITH_TOKEN_BUCKETS) {
		state->token_cpus = 0;
		for (uint32_t groups = table->token_groups, group = 0; groups;
		     groups >>= 1, group++)
			state->token_cpus |= groups & 1 ? members[group] & ALL_CPUS : 0;
	}

	/* 1 ends a list too, and sends every pass the long way at no cost to the short one. */
	state->first[APMU_REGULATOR_SIMPLE] = 0;
	state->first[APMU_REGULATOR_GENERAL] = table->is_slow;
	/* From the last to the first, so that the global limit's are at the head. */
	for (bucket += table->nr_buckets; bucket-- != table->buckets;) {
		regroup(table, bucket, members[bucket->group]);
		bucket->burst =
			bucket->bursts[read_register(table->long_bursts) >> bucket->group & 1];
		if (bucket->members) {
			bucket->next = state->first[bucket->kind];
			state->first[bucket->kind] = (uint32_t)bucket;
		} else {
			if ((int32_t)(-bucket->base - now) < 0)
				bucket->base = -now;
			bucket->paid = -bucket->base;
		}
		bucket->overruns +=
			(int32_t)(bucket->paid - now) > bucket->burst + bucket->allowance;
	}
}

static inline uint32_t check_bucket(const struct apmu_regulator_state *state,
				    struct apmu_regulator_bucket *bucket, uint32_t now,
				    uint32_t held)
{
	uint32_t sum = weigh((void *)state->table, bucket);
	int32_t debt = sum - bucket->base - now, most = bucket->burst;
	uint32_t closed = bucket->gate & ~held;

	/* What is reclaimed is forgiven, so that the group's own budget still stands. */
	if (debt > most && !closed) {
		most = bucket->ceiling;
		held |= bucket->members;
	}
	/* A group that yields saves nothing up while it runs free. */
	debt = debt > most || closed & APMU_REGULATOR_CRITICAL ? most : debt < 0 ? 0 : debt;
	bucket->paid = now + debt;
	bucket->base = sum - bucket->paid;

	return held;
}

/* Every switch is written every time, since the driver opens them all whenever it is in doubt. */
static inline uint32_t hold_with_token_buckets(struct apmu_regulator_state *state, uint32_t held)
{
	const struct apmu_regulator_table *table = (void *)state->table;
	const uint32_t *token_switch = table->token_switches;

	for (const struct apmu_regulator_cpu *cpu = table->cpus; cpu->group_register; cpu++)
		write_register(*token_switch++, !!(held & state->token_cpus & cpu->members));
	return held & ~state->token_cpus;
}

/* The part of a pass that most set-ups seldom need. */
static noinline void finish_pass(struct apmu_regulator_state *state, uint32_t now, uint32_t held,
				 uint32_t stamp, uint32_t placement)
{
	struct apmu_regulator_bucket *bucket = (void *)state->first[APMU_REGULATOR_GENERAL];
	const struct apmu_regulator_table *table = (void *)state->table;
	uint32_t quiet = read_register(table->quiet);
	uint32_t from = read_register(state->stamp + APMU_REGULATOR_FROM_OFFSET);

	if (read_register(state->timer) - from >= read_register(table->quiet_length))
		quiet = quiet / APMU_REGULATOR_YIELD_NOW * APMU_REGULATOR_CRITICAL;

	held |= quiet & APMU_REGULATOR_CRITICAL;
	for (; (uint32_t)bucket > 1; bucket = (void *)bucket->next)
		held = check_bucket(state, bucket, now, held);
	if (WITH_TOKEN_BUCKETS && table->token_groups)
		held = hold_with_token_buckets(state, held);
	apmu_throttle(((held | quiet >> APMU_REGULATOR_QUIET_SHIFT) & stamp) | quiet);

	if (placement != state->placement) {
		state->placement = placement;
		relink(state);
	}
}

/*
 * The pass over the simple buckets, which returns those to be held. It does what
 * check_bucket() does. A taken branch costs 6 cycles and a wide instruction 2, so
 * this is unrolled, and keeps to the registers of compressed instructions.
 */
static inline always_inline uint32_t check_simple_buckets(uint32_t first, uint32_t time)
{
	register uint32_t bucket __asm__("s1") = first, now __asm__("a1") = time;
	register uint32_t held __asm__("a2") = 0;

	__asm__ __volatile__(".macro weigh_term term, sum\n"
			     "lw \\sum, %[counters] + 4 * \\term(s1)\n"
			     ".insn r 0x07, 0, 0, \\sum, \\sum, x0\n"
			     "lw a5, %[costs] + 4 * \\term(s1)\n"
			     "mul \\sum, \\sum, a5\n"
			     ".endm\n"
			     "beqz s1, 9f\n"
			     "0:\n"
			     ".irp half, 1, 2\n"
			     "weigh_term 0, a3\n"
			     "weigh_term 1, a4\n"
			     "add a3, a3, a4\n"
			     "weigh_term 2, a4\n"
			     "add a3, a3, a4\n"
			     "lw a5, %[base](s1)\n"
			     "sub a3, a3, a5\n"
			     "sw a3, %[paid](s1)\n"
			     "sub a3, a3, a1\n"
			     "blt %[ceiling], a3, 1\\half\\()f\n"
			     /* A full bucket saves up no more. */
			     "2\\half: srai a4, a3, 31\n"
			     "and a4, a4, a3\n"
			     "add a5, a5, a4\n"
			     "sw a5, %[base](s1)\n"
			     "lw a4, %[burst](s1)\n"
			     "sub a4, a4, a3\n"
			     "srai a4, a4, 31\n"
			     "lw a5, %[members](s1)\n"
			     "and a4, a4, a5\n"
			     "or a2, a2, a4\n"
			     "lw s1, %[next](s1)\n"
			     ".if \\half == 1\n"
			     "beqz s1, 9f\n"
			     ".endif\n"
			     ".endr\n"
			     "bnez s1, 0b\n"
			     "9:\n"
			     /* What is beyond the ceiling is forgiven, out of the way. */
			     ".subsection 1\n"
			     ".irp half, 1, 2\n"
			     "1\\half: add a5, a5, a3\n"
			     "sub a5, a5, %[ceiling]\n"
			     "j 2\\half\\()b\n"
			     ".endr\n"
			     ".previous"
			     : "+r"(bucket), "+r"(held)
			     : "r"(now), [ceiling] "r"(APMU_REGULATOR_CEILING),
			       [counters] "i"(MEMBER(counters)), [costs] "i"(MEMBER(costs)),
			       [base] "i"(MEMBER(base)), [paid] "i"(MEMBER(paid)),
			       [burst] "i"(MEMBER(burst)), [members] "i"(MEMBER(members)),
			       [next] "i"(MEMBER(next))
			     : "a3", "a4", "a5", "memory");
	return held;
}

static fast void regulate(struct apmu_regulator_state *state)
{
	uint32_t held, now, stamp, placement;

	if (unlikely(!state->timer))
		return;

	now = read_time(state);
	held = check_simple_buckets(state->first[APMU_REGULATOR_SIMPLE], now);
	stamp = read_register(state->stamp);
	placement = (stamp >> APMU_REGULATOR_MOVE_SHIFT) + (now >> SWEEP_SHIFT);
	if (unlikely((placement ^ state->placement) | state->first[APMU_REGULATOR_GENERAL]))
		finish_pass(state, now, held, stamp, placement);
	else
		apmu_throttle(held & stamp);
}

/* Debts carry over, or every write to a file would give every group a burst. */
static void change_table(struct apmu_regulator_state *state)
{
	struct apmu_regulator_table *table = state->tables;
	struct apmu_regulator_bucket *bucket;

	if (state->table == (uint32_t)table)
		table++;
	/* Or the compiler would work out every address anew. */
	__asm__("" : "+r"(table));
	bucket = table->buckets;
	for (uint32_t left = table->nr_buckets; left; left--, bucket++) {
		const struct apmu_regulator_bucket *previous = (void *)bucket + bucket->previous;

		bucket->paid = previous->paid + bucket->base;
		bucket->base = -bucket->paid;
	}
	state->table = (uint32_t)table;
	state->timer = table->timer;
	state->stamp = table->stamp;
	relink(state);
}

APMU_STATE(struct apmu_regulator_state, .layout = APMU_REGULATOR_LAYOUT);
APMU_POLICY(.name = "regulator", .flags = APMU_IMAGE_MAY_THROTTLE, .period = 2000,
	    APMU_ON(PERIOD, regulate), APMU_ON(UPDATE, change_table));
