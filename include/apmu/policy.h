/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * The header that policies are written against.
 *
 * A policy is a few hooks and one block of state. Each hook is
 * "static void hook(struct my_state *state)" and runs to completion. There are
 * no other variables, no constant tables or strings, and no function pointers.
 *
 * It is built for the sandbox, unless APMU_UNVERIFIED is defined before this
 * header is included.
 */
#ifndef _APMU_POLICY_H
#define _APMU_POLICY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <apmu/context.h>
#include <apmu/sandbox.h>

/* Counters are 31 bits wide and wrap. */
#define APMU_COUNT_MASK		0x7fffffffU

#ifdef APMU_UNVERIFIED
#define APMU_SANDBOX		0
#else
#define APMU_SANDBOX		APMU_IMAGE_SANDBOXED
#endif

#define APMU_PART(part)		__attribute__((__used__, __section__(".apmu." part)))

/* The linker script defines these as offsets in, and sizes of, the file. */
extern char apmu_image_size[];
extern char apmu_code_offset[], apmu_code_size[], apmu_state_offset[], apmu_state_size[];
extern char apmu_events_offset[], apmu_events_size[], apmu_fields_offset[], apmu_fields_size[];

#define APMU_LOCATE(part)	{ (uint32_t)apmu_##part##_offset, (uint32_t)apmu_##part##_size }

/**
 * APMU_POLICY() - describe the policy
 * @...: APMU_ON() for each hook, any APMU_LIMIT(), and designated initialisers of
 *	&struct apmu_image_header: .name, and as needed .period, .min_period,
 *	.record_size, .ring_records, .min_events, .max_events, .wake_events,
 *	.private_events and .flags
 */
#define APMU_POLICY(...)							\
	const struct apmu_image_header apmu_header APMU_PART("header") = {	\
		.magic = APMU_IMAGE_MAGIC,					\
		.abi = APMU_IMAGE_ABI,						\
		.size = (uint32_t)apmu_image_size,				\
		.code = APMU_LOCATE(code),					\
		.state = APMU_LOCATE(state),					\
		.events = APMU_LOCATE(events),					\
		.fields = APMU_LOCATE(fields),					\
		.sandbox = APMU_SANDBOX,					\
		__VA_ARGS__							\
	}

/* @hook is START, STOP, PERIOD, ACTIVITY or UPDATE. */
#define APMU_ON(hook, function)	.hooks[APMU_HOOK_##hook] = (uint32_t)(function)

/* The cycles that @hook may take in the sandbox, if APMU_DEFAULT_LIMIT() does not suit. */
#define APMU_LIMIT(hook, cycles) .limits[APMU_HOOK_##hook] = APMU_SANDBOX ? (cycles) : 0

/* The state's type, then initialisers for the members that do not start at 0. */
#define APMU_STATE(type, ...)							\
	const struct { type value; } apmu_state APMU_PART("state") = { { __VA_ARGS__ } }

/* Initialisers of &struct apmu_event_spec: the events of a load that names none. */
#define APMU_EVENTS(...)							\
	const struct apmu_event_spec apmu_events[] APMU_PART("events") = { __VA_ARGS__ }; \
	static const uint32_t apmu_nr_listed = sizeof(apmu_events) / sizeof(struct apmu_event_spec)

#define APMU_IS_SIGNED(value)							\
	_Generic((value), int : 1, long : 1, long long : 1, default : 0)

#define APMU_FIELD(what, type, member, element, ...)				\
	const struct apmu_image_field apmu_##what##_##member APMU_PART("fields") = { \
		.name = #member,						\
		.kind = APMU_FIELD_##what,					\
		.offset = offsetof(type, member),				\
		.size = sizeof(element),					\
		.count = sizeof(((type *)0)->member) / sizeof(element),		\
		.flags = APMU_IS_SIGNED(element) ? APMU_FIELD_SIGNED : 0,	\
		__VA_ARGS__							\
	}

#define APMU_SCALAR(what, type, member, ...)					\
	APMU_FIELD(what, type, member, ((type *)0)->member, __VA_ARGS__)
#define APMU_ARRAY(what, type, member)						\
	APMU_FIELD(what, type, member, ((type *)0)->member[0])

/* Let the user set a 32- or 64-bit member of the state, by name. */
#define APMU_PARAM(type, member, least, greatest)				\
	APMU_SCALAR(PARAM, type, member, .min = (least), .max = (greatest))

/*
 * Name a member of the state or of the records, so that "apmu load" can print it. It must be
 * a 32- or 64-bit integer, or for the _ARRAY macros an array of them.
 */
#define APMU_SHOW(type, member)			APMU_SCALAR(STATE, type, member)
#define APMU_SHOW_ARRAY(type, member)		APMU_ARRAY(STATE, type, member)
#define APMU_RECORD_FIELD(type, member)		APMU_SCALAR(RECORD, type, member)
#define APMU_RECORD_ARRAY(type, member)		APMU_ARRAY(RECORD, type, member)

/* The policy defines these later. Helpers check constant arguments against them at build time. */
extern const struct apmu_image_header apmu_header;
static const uint32_t apmu_nr_listed;

#define APMU_IS_KNOWN(test)	(__builtin_constant_p(test) && (test))
#define APMU_INLINE		__attribute__((__always_inline__))
#define APMU_MISTAKE(text)	__attribute__((__error__(text)))

APMU_MISTAKE("the policy has no such event: list it in APMU_EVENTS(), or raise .max_events")
void apmu_no_such_event(void);
APMU_MISTAKE("the record is larger than the policy's .record_size")
void apmu_record_too_large(void);
APMU_MISTAKE("a policy that throttles needs .flags = APMU_IMAGE_THROTTLES")
void apmu_may_not_throttle(void);

#define APMU_FAULT(fault) do {							\
	__asm__ __volatile__(".insn 2, %0"					\
			     : : "i"(APMU_FAULT_INSN(APMU_FAULT_##fault)) : "memory"); \
	__builtin_unreachable();						\
} while (0)

/* Copying tp lets the compiler use compressed loads. */
static inline struct apmu_context *apmu_context(void)
{
	struct apmu_context *context;

	__asm__("mv %0, tp" : "=r"(context));
	return context;
}

/** apmu_cycles() - the low half of the cycle counter, now */
static inline uint32_t apmu_cycles(void)
{
	uint32_t cycles;

	__asm__ __volatile__("csrr %0, mcycle" : "=r"(cycles));
	return cycles;
}

/** apmu_time() - apmu_cycles() when this hook was called, which its records carry */
static inline uint32_t apmu_time(void)
{
	return apmu_context()->time;
}

/** apmu_period() - the cycles between period hooks */
static inline uint32_t apmu_period(void)
{
	return apmu_context()->period;
}

/** apmu_nr_events() - how many events the policy was loaded with */
static inline uint32_t apmu_nr_events(void)
{
	return apmu_context()->nr_events;
}

/**
 * apmu_counter_read() - read a hardware counter, in 2 cycles
 * @index: an entry of &apmu_context.counter
 */
static inline uint32_t apmu_counter_read(uint32_t index)
{
	uint32_t count;

	__asm__ __volatile__(".insn r 0x07, 0, 0, %0, %1, x0" : "=r"(count) : "r"(index));
	return count;
}

/**
 * apmu_snapshot_take() - copy counters, all in one cycle. It needs %APMU_FEATURE_SNAPSHOT.
 * @counters: bit n for the counter with the index n
 *
 * Policies share the copies, so read them in the same call of the hook.
 */
static inline void apmu_snapshot_take(uint32_t counters)
{
	__asm__ __volatile__(".insn r 0x07, 3, 0, x0, %0, x0" : : "r"(counters));
}

/**
 * apmu_snapshot_read() - a counter's copy, or without that feature the counter itself
 * @index: an entry of &apmu_context.counter
 */
static inline uint32_t apmu_snapshot_read(uint32_t index)
{
	uint32_t count;

	__asm__ __volatile__(".insn r 0x07, 0, 1, %0, %1, x0" : "=r"(count) : "r"(index));
	return count;
}

/**
 * apmu_counter_write() - set a counter of a private event or of a maximum
 * @index: an entry of &apmu_context.counter
 * @count: its new value
 */
static inline void apmu_counter_write(uint32_t index, uint32_t count)
{
	__asm__ __volatile__(".insn s 0x07, 1, %z1, 0(%0)" : : "r"(index), "rJ"(count));
}

/* Returns where the event's entries of &apmu_context.counter begin and end. */
static inline APMU_INLINE const uint8_t *apmu_find_event(uint32_t event)
{
	bool as_listed = !apmu_header.min_events && !apmu_header.max_events;

	if (APMU_IS_KNOWN(event >= (as_listed ? apmu_nr_listed : apmu_header.max_events)))
		apmu_no_such_event();
	if (APMU_SANDBOX &&
	    !APMU_IS_KNOWN(event < (as_listed ? apmu_nr_listed : apmu_header.min_events)) &&
	    event >= apmu_nr_events())
		APMU_FAULT(EVENT);
	return apmu_context()->first + event;
}

static inline uint32_t apmu_add_counters(const uint8_t *first)
{
	const uint32_t *counter = apmu_context()->counter;
	uint32_t i = first[0], sum = 0;

	do
		sum += apmu_counter_read(counter[i]);
	while (++i < first[1]);
	return sum & APMU_COUNT_MASK;
}

static inline uint32_t apmu_take_counters(const uint8_t *first)
{
	const uint32_t *counter = apmu_context()->counter;
	uint32_t i = first[0], max = 0;

	do {
		uint32_t index = counter[i], value = apmu_counter_read(index);

		apmu_counter_write(index, 0);
		if (value > max)
			max = value;
	} while (++i < first[1]);
	return max;
}

/**
 * apmu_read() - read an event, which may take several counters
 * @event: its position among the policy's events
 *
 * Return: a count that started anywhere and wraps, so use differences.
 */
static inline APMU_INLINE uint32_t apmu_read(uint32_t event)
{
	return apmu_add_counters(apmu_find_event(event));
}

/**
 * apmu_delta() - how much an event has counted since the last call
 * @event: its position among the policy's events
 * @last: a member of the state; call this once in the start hook to set it
 */
static inline APMU_INLINE uint32_t apmu_delta(uint32_t event, uint32_t *last)
{
	uint32_t count = apmu_read(event), before = *last;

	*last = count;
	return (count - before) & APMU_COUNT_MASK;
}

/**
 * apmu_take_max() - read a maximum, such as llc_read_latency_max, and start it again
 * @event: its position among the policy's events
 */
static inline APMU_INLINE uint32_t apmu_take_max(uint32_t event)
{
	return apmu_take_counters(apmu_find_event(event));
}

/** apmu_record() - room for .record_size bytes, to fill in before apmu_emit() */
static inline void *apmu_record(void)
{
	return (void *)apmu_context()->record;
}

/**
 * apmu_emit() - hand apmu_record() to the reader, overwriting the oldest if it is behind
 * @size: how many bytes of it were filled in
 */
static inline APMU_INLINE void apmu_emit(uint32_t size)
{
	register uint32_t a0 __asm__("a0");

	if (APMU_IS_KNOWN(size > apmu_header.record_size))
		apmu_record_too_large();
	if (APMU_SANDBOX && !APMU_IS_KNOWN(size <= apmu_header.record_size) &&
	    size > apmu_context()->record_size)
		APMU_FAULT(RECORD);

	a0 = size;
	__asm__ __volatile__("jalr ra, %1(gp)" : "+r"(a0) : "i"(APMU_SERVICE_EMIT)
			     : "ra", "a1", "a2", "a3", "a4", "a5", "a6", "a7",
			       "t0", "t1", "t2", "t3", "t4", "t5", "t6", "memory");
}

/**
 * apmu_throttle() - throttle CPUs, until the next call or the policy's end
 * @cpus: bit n for Linux CPU n, which must be among apmu_throttle_cpus()
 */
static inline APMU_INLINE void apmu_throttle(uint32_t cpus)
{
	if (APMU_IS_KNOWN(!(apmu_header.flags & (APMU_IMAGE_THROTTLES | APMU_IMAGE_MAY_THROTTLE))))
		apmu_may_not_throttle();
	if (APMU_SANDBOX && cpus & ~apmu_context()->throttle_cpus)
		APMU_FAULT(THROTTLE);
	apmu_context()->throttle = cpus;
}

/** apmu_throttle_cpus() - the CPUs that the loader allowed apmu_throttle() */
static inline uint32_t apmu_throttle_cpus(void)
{
	return apmu_context()->throttle_cpus;
}

/** apmu_abort() - give up: the policy is evicted, and its owner is told this line */
#define apmu_abort()	APMU_FAULT(ABORT)

void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);

#endif /* _APMU_POLICY_H */
