/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the driver and the PE's resident runtime (tools/pe/runtime) share. They
 * are released together, so this can change with APMU_RT_VERSION.
 *
 * The host speaks through a doorbell counter, and writes the structures below
 * only while the runtime is parked or paused (E12). Addresses are the PE's.
 */
#ifndef APMU_RUNTIME_H
#define APMU_RUNTIME_H

/* The firmware file is these two words, then code for the start of the ISPM. */
#define APMU_RT_MAGIC		0x54525041	/* "APRT" */
#define APMU_RT_VERSION		2

/* The DSPM starts with struct apmu_rt_control; the stack ends here. */
#define APMU_RT_DSPM_SIZE	0x2000

#ifndef __ASSEMBLER__

#include <apmu/context.h>

#define APMU_RT_SLOTS		8
#define APMU_RT_CPUS		32
#define APMU_RT_COUNTERS	32

/* The doorbell's value. Without RUN, the runtime copies it to @ack and waits for RUN. */
#define APMU_RT_RUN		0x40000000
#define APMU_RT_SEQUENCE	0x00ffff00
#define APMU_RT_READERS		0x000000ff	/* slots whose next record interrupts the host */

/**
 * struct apmu_rt_record - one entry of a ring; its data follows
 * @time: when the emitting hook was called
 * @size: as the policy gave it, so not to be trusted
 * @unused: keeps the data aligned
 */
struct apmu_rt_record {
	__u64 time;
	__u32 size;
	__u32 unused;
};

/**
 * struct apmu_rt_ring - a policy's records; the entries follow
 * @head: how many were emitted; entry @head modulo their number is being built
 */
struct apmu_rt_ring {
	__u64 head;
};

/**
 * struct apmu_rt_result - what the runtime reports about a policy
 * @runs: of its period and activity hooks
 * @cycles: their total
 * @worst: the longest
 * @late: times that it fell a whole period behind
 * @fault: 0, or 1 + the hook in which it was evicted
 * @mcause: of that trap, or 0 if the host restarted the PE
 * @mepc: of that trap
 * @unused: padding
 */
struct apmu_rt_result {
	__u64 runs;
	__u64 cycles;
	__u32 worst;
	__u32 late;
	__u32 fault;
	__u32 mcause;
	__u32 mepc;
	__u32 unused;
};

/**
 * struct apmu_rt_slot - one policy
 * @result: written by the runtime
 * @next: the next slot to schedule, or 0
 * @state: the hooks' argument
 * @hooks: their PCs, or 0
 * @wake: the counters that run its activity hook
 * @due: when its period hook runs next
 * @ring: its &struct apmu_rt_ring
 * @ring_end: just past the last entry
 * @stride: the size of an entry
 * @reader: its bit in %APMU_RT_READERS
 * @unused: padding
 * @context: what the policy itself sees
 */
struct apmu_rt_slot {
	struct apmu_rt_result result;
	__u32 next;
	__u32 state;
	__u32 hooks[APMU_NR_HOOKS];
	__u32 wake;
	__u32 due;
	__u32 ring;
	__u32 ring_end;
	__u32 stride;
	__u32 reader;
	__u32 unused;
	struct apmu_context context;
};

/**
 * struct apmu_rt_control - the runtime's own data
 * @time: the cycle in which it last paused
 * @origin: the PC of the ISPM's first word, which E8 puts 4 below its address
 * @heartbeat: changes when a hook is called or the doorbell answered
 * @running: the slot whose hook is running, plus the hook's number, or 0
 * @evictions: how many there have been
 * @ack: the doorbell value for which it last paused
 * @call: a hook to call after this pause, in the form of @running
 * @doorbell: the counter that the host rings
 * @interrupt: the counter that interrupts the host
 * @first: the first slot to schedule, or 0
 * @wake: the doorbell and every slot's @wake, as a mask of counters
 * @polling: whether there is work to do on time, so that it must not wait
 * @held: the CPUs being throttled
 * @throttle_due: when their doorbells are next looked at
 * @watch: the COUNT register of each counter in @wake, then 0
 * @throttle_doorbell: each CPU's counter
 * @slots: the policies
 */
struct apmu_rt_control {
	__u64 time;
	__u32 origin;
	__u32 heartbeat;
	__u32 running;
	__u32 evictions;
	__u32 ack;
	__u32 call;
	__u32 doorbell;
	__u32 interrupt;
	__u32 first;
	__u32 wake;
	__u32 polling;
	__u32 held;
	__u32 throttle_due;
	__u32 watch[APMU_RT_COUNTERS + 1];
	__u32 throttle_doorbell[APMU_RT_CPUS];
	struct apmu_rt_slot slots[APMU_RT_SLOTS];
};

/* Slots are aligned to 8, which leaves room for a hook's number. */
#define APMU_RT_HOOK_MASK	7

#endif /* __ASSEMBLER__ */
#endif /* APMU_RUNTIME_H */
