/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the driver and the PE's resident runtime (tools/pe/runtime) share. They
 * are released together, so this can change with APMU_RT_VERSION.
 * The driver sends commands through a counter. It writes the structures below only
 * while the runtime is parked or paused, because a write can corrupt a running PE
 * (E12). The runtime never interrupts the driver, which polls instead. Addresses
 * are as the PE sees them. No sandboxed policy can reach these structures.
 */
#ifndef APMU_RUNTIME_H
#define APMU_RUNTIME_H

/* The firmware file is these two words, then code for the start of the ISPM. */
#define APMU_RT_MAGIC		0x54525041	/* "APRT" */
#define APMU_RT_VERSION		2

/* This word of the code is a lui, into which the driver puts the DSPM's address. */
#define APMU_RT_DSPM_WORD	2

/* The DSPM starts with struct apmu_rt_control. The stack of unverified policies ends here. */
#define APMU_RT_DSPM_SIZE	0x2000

/* A slot's address plus 4 times a hook's number names that hook. */
#define APMU_RT_SLOT_ALIGN	32

/* Offsets, for assembly. */
#define APMU_RT_CONTROL_RUNNING	12
#define APMU_RT_SLOT_REGISTERS	72
#define APMU_RT_SLOT_SANDBOX	116
#define APMU_RT_SLOT_ENTRIES	96
#define APMU_RT_SLOT_LIMITS	128

#ifndef __ASSEMBLER__

#include <apmu/context.h>

#define APMU_RT_SLOTS		9
#define APMU_RT_CPUS		32
#define APMU_RT_COUNTERS	32

/* The command counter's value. Without RUN, the runtime copies it to @ack and waits for RUN. */
#define APMU_RT_RUN		0x40000000
#define APMU_RT_SEQUENCE	0x0000ffff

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
 * @fault: 0, or the hook in which it was evicted, as &apmu_rt_control.running
 * @mcause: of that trap; 0 if the driver restarted the PE, and a breakpoint if the
 *          hook returned after &apmu_rt_control.hook_limit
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
 * struct apmu_rt_slot - one policy. What is used most comes first, for compressed loads.
 * @result: written by the runtime
 * @next: the next slot to schedule, or 0
 * @period: cycles between period hooks, or 0
 * @due: when its period hook runs next
 * @wake: the counters that run its activity hook
 * @context: its &struct apmu_context, which it can overwrite
 * @state: the hooks' argument
 * @stack: their stack pointer
 * @throttle: &apmu_context.throttle after its last hook
 * @registers: where x0 to x31 are saved if it is evicted
 * @hooks: what to call: their PCs, or &apmu_rt_control.sandbox_entry
 * @entries: the PCs of sandboxed hooks
 * @sandbox: their s7, s8 and s9
 * @limits: minus the cycles that each of them may take
 * @throttle_cpus: the CPUs that it may throttle
 * @record: the ring's entry that is being built
 * @ring: its &struct apmu_rt_ring
 * @ring_end: just past the last entry
 * @stride: the size of an entry
 */
struct apmu_rt_slot {
	struct apmu_rt_result result;
	__u32 next;
	__u32 period;
	__u32 due;
	__u32 wake;
	__u32 context;
	__u32 state;
	__u32 stack;
	__u32 throttle;
	__u32 registers;
	__u32 hooks[APMU_NR_HOOKS];
	__u32 entries[APMU_NR_HOOKS];
	struct {
		__u32 forbidden_counters;
		__u32 start;
		__u32 end;
	} sandbox;
	__u32 limits[APMU_NR_HOOKS];
	__u32 throttle_cpus;
	__u32 record;
	__u32 ring;
	__u32 ring_end;
	__u32 stride;
} __aligned(APMU_RT_SLOT_ALIGN);

/**
 * struct apmu_rt_control - the runtime's own data
 * @time: the cycle in which it last paused
 * @heartbeat: the cycle in which it last called a hook or answered the driver
 * @running: the hook that is running, or 0
 * @origin: the PC of the ISPM's first word, which is 4 below its address on revision a (E8)
 * @sandbox_entry: the PC of the code that enters a sandboxed hook
 * @evictions: changes whenever a policy is evicted
 * @ack: the command for which it last paused
 * @call: a hook to call after this pause, or 0
 * @command: the command counter
 * @first: the first slot to schedule, or 0
 * @wake: the command counter and every slot's @wake, as a mask of counters
 * @pending: those of them that ended the last wait
 * @polling: a period or a throttled CPU needs it on time, so it must poll and not wait
 * @held: the CPUs being throttled
 * @throttle_due: when their doorbells are next looked at
 * @hook_limit: no hook, verified or not, takes more cycles without being evicted
 * @watch: the COUNT register of each counter in @wake, then 0
 * @doorbells: each CPU's counter
 * @slots: the policies
 */
struct apmu_rt_control {
	__u64 time;
	__u32 heartbeat;
	__u32 running;
	__u32 origin;
	__u32 sandbox_entry;
	__u32 evictions;
	__u32 ack;
	__u32 call;
	__u32 command;
	__u32 first;
	__u32 wake;
	__u32 pending;
	__u32 polling;
	__u32 held;
	__u32 throttle_due;
	__u32 hook_limit;
	__u32 watch[APMU_RT_COUNTERS + 1];
	__u32 doorbells[APMU_RT_CPUS];
	struct apmu_rt_slot slots[APMU_RT_SLOTS];
};

#define APMU_RT_HOOK(slot_address, hook)	((slot_address) + 4 * (hook))
#define APMU_RT_HOOK_SLOT(name)			((name) & -APMU_RT_SLOT_ALIGN)
#define APMU_RT_HOOK_NUMBER(name)		((name) % APMU_RT_SLOT_ALIGN / 4)

#endif /* __ASSEMBLER__ */
#endif /* APMU_RUNTIME_H */
