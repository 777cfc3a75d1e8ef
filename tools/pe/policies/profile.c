// SPDX-License-Identifier: GPL-2.0-only
/*
 * A function profiler.
 *
 * Milestones are only counted. After a hit the policy takes a reading of the
 * events, and then works out from the numbers of entries and exits whether an
 * outermost call has begun or ended. The next call often follows at once, so
 * the work of adding a call to the figures waits until that one has begun.
 */
#define APMU_UNVERIFIED
#include <apmu/policy.h>
#include <apmu/profile.h>

/*
 * Every cycle here is skid. Rare cases are moved out of the way, as a branch that
 * is taken costs 6, and the functions end by jumping to each other, so none saves
 * a register.
 */
#pragma GCC optimize("O2", "no-thread-jumps", "no-tree-ch")

#define __noinline	__attribute__((__noinline__))
#define __cold		__attribute__((__cold__))
#define COUNTER(event)	(apmu_context()->counter[APMU_PROFILE_##event])
#define rarely(test)	__builtin_expect(!!(test), 0)

#define NR_READINGS	3

struct reading {
	struct reading *next;
	/* A trap that the look before had not seen may have come just after an entry. */
	uint32_t traps_before, traps_after;
	uint32_t cycles, cycles_high;
	/* As in a record. */
	uint32_t values[1 + APMU_PROFILE_MAX_EVENTS];
};

struct profiler {
	struct apmu_profile report;
	/* Not 0 once a thread has been joined midway, maybe in a call. Also a parameter. */
	uint32_t joined;
	/* The bit of the counter that tells of another thread. */
	uint32_t turn_counter;
	/* The counters at the last look. */
	uint32_t entries, exits, traps;
	/* All ones, unless the next wait may end for a hit that has been seen already. */
	uint32_t in_order;
	/* A hit has been kept waiting for too long, so the next reading is of no use. */
	uint32_t late;
	/* The bytes of the next record that are filled. */
	uint32_t listed;
	/* Where the next reading goes, and a call's ends. @ended is NULL once it is added. */
	struct reading *now, *began, *ended;
	struct reading readings[NR_READINGS];
};

/* Shorter than a 64-bit addition, as a branch that is not taken is cheap. */
static inline void add(uint64_t *sum, uint32_t value)
{
	uint32_t *halves = (uint32_t *)sum;

	halves[0] += value;
	if (rarely(halves[0] < value))
		halves[1]++;
}

static inline uint32_t replace(uint32_t *word, uint32_t value)
{
	uint32_t old = *word;

	*word = value;
	return old;
}

static inline void take_reading(struct reading *reading)
{
	const uint32_t *counter = &COUNTER(AWAY) + 1;
	uint32_t *value = reading->values + 1, cycles = apmu_cycles();

	do {
		*value++ = apmu_counter_read(*counter++);
	} while (rarely(*counter != APMU_NO_COUNTER));
	reading->cycles = cycles;
	reading->values[0] = cycles - apmu_counter_read(COUNTER(AWAY));
	reading->traps_after = apmu_counter_read(COUNTER(TRAPS));
	__asm__ __volatile__("csrr %0, mcycleh" : "=r"(reading->cycles_high));
}

/* Adds a call to the figures and to the record. */
static inline void add_call(struct profiler *p, const struct reading *began,
			    const struct reading *ended)
{
	struct apmu_profile_group *group = p->report.groups;
	struct apmu_profile_call *call = apmu_record() + p->listed;
	uint32_t elapsed = ended->cycles - began->cycles, i = 0, *listed = call->values;
	uint32_t wraps = ended->cycles_high - began->cycles_high - (elapsed > ended->cycles);
	uint32_t nr_values = apmu_nr_events() - APMU_PROFILE_AWAY;
	uint32_t cycles = (ended->values[0] - began->values[0]) & APMU_COUNT_MASK;

	if (rarely(wraps | (elapsed | cycles) / APMU_PROFILE_MAX_CYCLES)) {
		p->report.too_long++;
		return;
	}

	call->away = elapsed - cycles;
	call->traps = (ended->traps_after - began->traps_before) & APMU_COUNT_MASK;
	if (rarely(call->traps))
		group++;
	add(&group->calls, 1);

	do {
		uint32_t value = (ended->values[i] - began->values[i]) & APMU_COUNT_MASK;
		struct apmu_profile_figure *figure = &group->figures[i];

		*listed++ = value;
		/* Or the compiler works the end out anew, at length. */
		__asm__("" : "+r"(listed));
		add(&figure->total, value);
		if (rarely(value < figure->min))
			figure->min = value;
		if (rarely(value > figure->max))
			figure->max = value;
	} while (++i < nr_values);
	listed[0] = began->cycles;
	listed[1] = began->cycles_high;
	p->listed += p->report.call_size;
}

static void look(struct profiler *p, uint32_t woken, uint32_t looks_left);

/* A hit that comes meanwhile makes the hook due again. */
static __noinline void emit_calls(struct profiler *p)
{
	apmu_emit(replace(&p->listed, 0));
}

/* The reading in @now is where an outermost call has begun. */
static __noinline void begin_call(struct profiler *p, struct reading *now, uint32_t looks_left)
{
	const struct reading *began = p->began, *ended = p->ended;

	p->began = rarely(p->late) ? NULL : now;
	p->ended = NULL;
	p->now = now->next;
	/* If it has ended already, we cannot tell when. */
	p->late = (apmu_counter_read(COUNTER(EXITS)) ^ p->exits);

	if (!rarely(!began || !ended))
		add_call(p, began, ended);
	if (rarely(p->listed >= APMU_PROFILE_RECORD_FILL))
		emit_calls(p);
	else
		look(p, 0, looks_left);
}

static inline void end_call(struct profiler *p, struct reading *now)
{
	if (!rarely(p->late)) {
		p->ended = now;
		p->now = now->next;
	}
}

/* A return and then a call count the same as a nested call and its return. */
static inline bool guess_return(struct profiler *p)
{
	p->report.doubts |= APMU_PROFILE_GUESSED;
	/* Half of the count will do, and takes less code. */
	return !(uint32_t)p->report.nested;
}

/* If one kind of hit alone ended the runtime's wait, that kind came first. */
static inline bool returned_first(struct profiler *p, uint32_t woken)
{
	uint32_t entry = woken >> COUNTER(ENTRIES), exit = woken >> COUNTER(EXITS);

	return rarely((entry ^ exit) & 1) ? exit & 1 : guess_return(p);
}

/* Any mixture of hits. Only the depth before and after them is certain. */
static __noinline __cold void follow_hits(struct profiler *p, uint32_t woken, uint32_t looks_left,
					  int32_t entries, int32_t exits)
{
	struct apmu_profile *report = &p->report;
	int32_t before = report->depth, after = before + entries - exits;
	struct reading *now = p->now;
	bool inside = before > 0;

	/* The end of a call that was joined midway. The next entry may hide it from the depth. */
	if (!before && woken == 1U << COUNTER(EXITS))
		after += p->joined;
	if (inside && exits >= before && (after <= 0 || (entries + exits > 2 && guess_return(p)))) {
		end_call(p, now);
		inside = false;
	}
	if (inside || after > 1)
		add(&report->nested, inside ? entries : after - 1);

	if (report->region) {
		if (after < 0)
			report->doubts |= APMU_PROFILE_STRAY;
		if (entries && exits)
			report->doubts |= APMU_PROFILE_GUESSED;
		after = after > 0;
	}
	if (after < 0 && p->joined)
		after = 0;
	report->depth = after;

	if (!inside && after > 0) {
		begin_call(p, now, looks_left);
	} else {
		p->late = false;
		look(p, 0, looks_left);
	}
}

/* @woken is what ended the runtime's wait, or 0 for a further look. */
static __noinline void look(struct profiler *p, uint32_t woken, uint32_t looks_left)
{
	uint32_t traps = apmu_counter_read(COUNTER(TRAPS));
	uint32_t entries = apmu_counter_read(COUNTER(ENTRIES)) - p->entries;
	uint32_t exits = apmu_counter_read(COUNTER(EXITS)) - p->exits;
	struct reading *now = p->now;

	if (rarely(!(entries | exits))) {
		p->traps = traps;
		p->late = false;
		p->in_order |= -(woken != 0);
		return;
	}

	take_reading(now);
	woken &= p->in_order;
	p->in_order = woken && entries + exits == 1 ? ~0U : 0;
	/* Others get their turn, and the hit makes the hook due again. */
	if (rarely(!looks_left--)) {
		p->late = true;
		return;
	}

	now->traps_before = replace(&p->traps, traps);
	p->entries += entries;
	p->exits += exits;
	entries &= APMU_COUNT_MASK;
	add(&p->report.entries, entries);

	if (rarely((entries | exits) != 1 || (int32_t)exits != p->report.depth ||
		   (entries & exits && !returned_first(p, woken)))) {
		follow_hits(p, woken, looks_left, entries, exits & APMU_COUNT_MASK);
		return;
	}

	p->report.depth = entries;
	if (exits)
		end_call(p, now);
	if (!rarely(!entries)) {
		begin_call(p, now, looks_left);
	} else {
		p->late = false;
		look(p, 0, looks_left);
	}
}

/* The next thread may be in a call, whose exit then takes the depth below 0. */
static __noinline __cold void join_thread(struct profiler *p)
{
	p->joined = true;
	p->entries = apmu_counter_read(COUNTER(ENTRIES));
	p->exits = apmu_counter_read(COUNTER(EXITS));
	p->report.depth = 0;
	/* This adds the last thread's last call, and begins none. */
	p->late = true;
	begin_call(p, p->now, p->report.looks);
}

static void activity(struct profiler *p, uint32_t woken)
{
	if (rarely(woken & p->turn_counter))
		join_thread(p);
	else
		look(p, woken, p->report.looks);
}

static void start(struct profiler *p)
{
	p->turn_counter = 1U << COUNTER(AWAY);
	p->now = p->readings;
	for (uint32_t i = 0; i < NR_READINGS; i++)
		p->readings[i].next = &p->readings[(i + 1) % NR_READINGS];
}

/* The last call has no next one to wait for. */
static void stop(struct profiler *p)
{
	begin_call(p, p->now, 0);
	emit_calls(p);
}

#define NO_CALLS	{ .figures = { [0 ... APMU_PROFILE_MAX_EVENTS].min = UINT32_MAX } }

APMU_STATE(struct profiler, .in_order = ~0U, .report.looks = APMU_PROFILE_FAIR_LOOKS,
	   .report.groups = { NO_CALLS, NO_CALLS });
APMU_PARAM(struct apmu_profile, looks, 1, APMU_PROFILE_MAX_LOOKS);
APMU_PARAM(struct profiler, joined, 0, 1);
APMU_PARAM(struct apmu_profile, region, 0, 1);
APMU_PARAM(struct apmu_profile, call_size, 0, sizeof(struct apmu_profile_call));

APMU_POLICY(.name = "profile",
	    .min_events = APMU_PROFILE_OWN_EVENTS,
	    .max_events = APMU_PROFILE_OWN_EVENTS + APMU_PROFILE_MAX_EVENTS,
	    .wake_events = 1 << APMU_PROFILE_ENTRIES | 1 << APMU_PROFILE_EXITS |
			   1 << APMU_PROFILE_TRAPS | 1 << APMU_PROFILE_AWAY,
	    .record_size = APMU_PROFILE_RECORD_FILL + sizeof(struct apmu_profile_call),
	    APMU_ON(START, start),
	    APMU_ON(ACTIVITY, activity),
	    APMU_ON(STOP, stop));
