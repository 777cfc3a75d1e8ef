/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * What a compiled policy expects of the runtime. Released policy files depend
 * on this layout, so it can only grow into its reserved words.
 *
 * A hook is called as in the ilp32 convention, with its state in a0. In a1 the
 * activity hook gets the counters that ended the runtime's wait, other
 * policies' included: bit n for hardware counter n. Other hooks get 0.
 *
 * The policy leaves two registers alone: tp holds its context, and gp the address
 * of the runtime's services, which it calls with "jalr ra, SERVICE(gp)".
 */
#ifndef _APMU_CONTEXT_H
#define _APMU_CONTEXT_H

#include <linux/apmu.h>

#define APMU_SERVICE_EMIT	0

#define APMU_CONTEXT_COUNTERS	32
/* The hardware reads this index as 0 and ignores writes to it. */
#define APMU_NO_COUNTER		32

/**
 * struct apmu_context - what the runtime and the kernel tell a policy
 * @time: the low half of the cycle in which the running hook was called
 * @period: cycles between period hooks
 * @record: the address at which to build the next record
 * @throttle: the CPUs to throttle; the only member that the policy writes
 * @throttle_cpus: the CPUs that it may throttle
 * @nr_events: how many events it was given
 * @nr_counters: how many entries of @counter they take
 * @maxima: bit n is set if event n keeps a maximum instead of adding up
 * @record_size: the most that it may emit at once
 * @reserved: zero
 * @first: event n has the entries of @counter from first[n] up to first[n + 1]
 * @counter: hardware indices, then %APMU_NO_COUNTER
 */
struct apmu_context {
	__u32 time;
	__u32 period;
	__u32 record;
	__u32 throttle;
	__u32 throttle_cpus;
	__u32 nr_events;
	__u32 nr_counters;
	__u32 maxima;
	__u32 record_size;
	__u32 reserved[2];
	__u8 first[APMU_MAX_EVENTS + 4];
	__u32 counter[APMU_CONTEXT_COUNTERS];
};

#endif /* _APMU_CONTEXT_H */
