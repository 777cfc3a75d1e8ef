/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The interface of /dev/apmuN, and the format of a compiled policy.
 *
 * Reserved fields and unknown flags must be zero. An ioctl's structure may
 * grow at its end: the driver takes its size from the ioctl number, treats
 * what is missing as zero, and accepts a longer one whose extra bytes are zero.
 */
#ifndef _UAPI_LINUX_APMU_H
#define _UAPI_LINUX_APMU_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* Sizes of strings include the terminating NUL. */
#define APMU_NAME_SIZE		32
#define APMU_TEXT_SIZE		192

#define APMU_MAX_EVENTS		16
#define APMU_MAX_FIELDS		64
#define APMU_MAX_MILESTONES	4
#define APMU_MAX_RECORD_SIZE	1024
#define APMU_MAX_IMAGE_SIZE	65536

/**
 * enum apmu_hook - when the runtime calls a policy
 * @APMU_HOOK_START: once, before any other hook
 * @APMU_HOOK_STOP: once, last, unless the policy was evicted
 * @APMU_HOOK_PERIOD: every period
 * @APMU_HOOK_ACTIVITY: when an event with %APMU_EVENT_WAKE has counted
 * @APMU_HOOK_UPDATE: after every %APMU_POLICY_UPDATE
 * @APMU_NR_HOOKS: the number of hooks defined so far
 */
enum apmu_hook {
	APMU_HOOK_START,
	APMU_HOOK_STOP,
	APMU_HOOK_PERIOD,
	APMU_HOOK_ACTIVITY,
	APMU_HOOK_UPDATE,
	APMU_NR_HOOKS
};

/* An initialiser for their names, in that order. */
#define APMU_HOOK_NAMES		{ "start", "stop", "period", "activity", "update" }

/* The event runs the activity hook. */
#define APMU_EVENT_WAKE		(1U << 0)
/* The policy may write the event's counters, so nobody shares them. */
#define APMU_EVENT_PRIVATE	(1U << 1)

/**
 * struct apmu_event_spec - an event for a policy to read
 * @config: as in &struct perf_event_attr, for the apmu PMU
 * @config1: likewise
 * @config2: likewise
 * @flags: APMU_EVENT_*
 * @reserved: zero
 */
struct apmu_event_spec {
	__aligned_u64 config;
	__aligned_u64 config1;
	__aligned_u64 config2;
	__u32 flags;
	__u32 reserved;
};

/*
 * The policy file: a header, then the parts that it locates. It is
 * little-endian, and every offset counts from the start of the file.
 */
#define APMU_IMAGE_MAGIC	0x554d5041	/* "APMU" */
#define APMU_IMAGE_ABI		2
#define APMU_IMAGE_HOOKS	8

/* The policy asks for CPUs to be throttled, so a load must allow some. */
#define APMU_IMAGE_THROTTLES	(1U << 0)
/* The same, but it also works if the load allows none. */
#define APMU_IMAGE_MAY_THROTTLE	(1U << 1)

/* The code keeps the rules of <apmu/sandbox.h>, and the kernel is to verify that. */
#define APMU_IMAGE_SANDBOXED	1

/* A sandboxed hook's time limit in cycles, unless its file sets one, and the most that it can. */
#define APMU_DEFAULT_LIMIT(hook) \
	(1 << (hook) & (1 << APMU_HOOK_PERIOD | 1 << APMU_HOOK_ACTIVITY) ? 10000U : 50000U)
#define APMU_MAX_LIMIT		200000U

/**
 * struct apmu_image_part - where a part of the file lies
 * @offset: a multiple of 8
 * @size: in bytes, a multiple of 4; 0 if the part is absent
 */
struct apmu_image_part {
	__u32 offset;
	__u32 size;
};

/**
 * struct apmu_image_header - the start of a policy file
 * @magic: %APMU_IMAGE_MAGIC
 * @abi: the version of this format and of what the code expects of the runtime
 * @size: of the whole file
 * @flags: APMU_IMAGE_*
 * @name: letters, digits, '_', '-' and '.', padded with NULs
 * @code: position-independent RV32IMC
 * @state: the initial contents of the state block
 * @events: &struct apmu_event_spec entries, used when a load names no events
 * @fields: &struct apmu_image_field entries
 * @hooks: the offset of each &enum apmu_hook, within @code, or 0
 * @period: cycles between period hooks, unless the load says otherwise
 * @min_period: the shortest period that the policy can keep up with
 * @record_size: the largest record that it emits, in bytes
 * @ring_records: how many records are kept for a reader; 0 for a default
 * @min_events: the fewest events that it works with
 * @max_events: the most; if both are 0, exactly as many as @events holds
 * @wake_events: bit n adds %APMU_EVENT_WAKE to event n
 * @private_events: bit n adds %APMU_EVENT_PRIVATE to event n
 * @lines: a &struct apmu_image_lines. ABI 1 has zeros from here on.
 * @sandbox: %APMU_IMAGE_SANDBOXED, or 0 for code that has to be trusted
 * @limits: the cycles that each hook of a sandboxed policy may take; 0 for the default
 * @reserved: zero
 */
struct apmu_image_header {
	__u32 magic;
	__u32 abi;
	__u32 size;
	__u32 flags;
	char name[APMU_NAME_SIZE];
	struct apmu_image_part code;
	struct apmu_image_part state;
	struct apmu_image_part events;
	struct apmu_image_part fields;
	__u32 hooks[APMU_IMAGE_HOOKS];
	__u32 period;
	__u32 min_period;
	__u32 record_size;
	__u32 ring_records;
	__u32 min_events;
	__u32 max_events;
	__u32 wake_events;
	__u32 private_events;
	struct apmu_image_part lines;
	__u32 sandbox;
	__u32 limits[APMU_IMAGE_HOOKS];
	__u32 reserved;
};

/**
 * struct apmu_image_line - where some code came from
 * @offset: of its first instruction; it ends at the next entry's
 * @line: in the source file; 0 for a helper function, whose caller's line matters
 */
struct apmu_image_line {
	__u32 offset;
	__u32 line;
};

/**
 * struct apmu_image_lines - the source lines of the code, for messages
 * @source: the source file's name, written as &apmu_image_header.name
 * @entries: in any order
 */
struct apmu_image_lines {
	char source[APMU_NAME_SIZE];
	struct apmu_image_line entries[];
};

/**
 * enum apmu_field_kind - what a named field is
 * @APMU_FIELD_PARAM: a member of the state that the user may set
 * @APMU_FIELD_STATE: a member of the state for tools to show
 * @APMU_FIELD_RECORD: a member of each record for tools to show
 */
enum apmu_field_kind {
	APMU_FIELD_PARAM = 1,
	APMU_FIELD_STATE,
	APMU_FIELD_RECORD,
};

/* The field is signed. Its range and a value given for it are __s64. */
#define APMU_FIELD_SIGNED	(1U << 0)

/**
 * struct apmu_image_field - a named integer, or an array of them
 * @name: as &apmu_image_header.name
 * @kind: an &enum apmu_field_kind
 * @offset: within the state or the record's data, a multiple of 4
 * @size: of one element, 4 or 8
 * @count: of elements; 1 for a parameter
 * @min: a parameter's least value
 * @max: a parameter's greatest value
 * @flags: %APMU_FIELD_SIGNED or 0
 * @reserved: zero
 */
struct apmu_image_field {
	char name[APMU_NAME_SIZE];
	__u32 kind;
	__u32 offset;
	__u32 size;
	__u32 count;
	__aligned_u64 min;
	__aligned_u64 max;
	__u32 flags;
	__u32 reserved[3];
};

/**
 * enum apmu_pe_state - what the processing element is doing
 * @APMU_PE_PARKED: nothing, as no policy is running
 * @APMU_PE_RUNNING: running policies
 * @APMU_PE_DEAD: hung until the chip is reset
 */
enum apmu_pe_state {
	APMU_PE_PARKED,
	APMU_PE_RUNNING,
	APMU_PE_DEAD,
};

#define APMU_FEATURE_POLICIES	(1ULL << 0)
#define APMU_FEATURE_THROTTLE	(1ULL << 1)
#define APMU_FEATURE_TASK	(1ULL << 2)
#define APMU_FEATURE_SANDBOX	(1ULL << 3)
/* The PE has apmu_snapshot_take(). */
#define APMU_FEATURE_SNAPSHOT	(1ULL << 4)

/**
 * struct apmu_info - the result of %APMU_GET_INFO
 * @features: APMU_FEATURE_*
 * @clock_hz: the rate of the cycles in which periods and times are given
 * @abi: the newest policy ABI; every older one loads too
 * @pe_state: an &enum apmu_pe_state
 * @nr_counters: hardware counters
 * @free_counters: those that nobody holds
 * @ispm_size: bytes of instruction scratchpad
 * @ispm_free: those left for the code of further policies
 * @dspm_size: bytes of data scratchpad
 * @dspm_free: those left for further state and records
 * @max_policies: how many policies can be loaded at once, the regulator included while it runs
 * @nr_policies: how many are
 * @min_period: the shortest period, in cycles
 * @hook_limit: an unverified policy is evicted if a hook takes more cycles than this
 */
struct apmu_info {
	__aligned_u64 features;
	__aligned_u64 clock_hz;
	__u32 abi;
	__u32 pe_state;
	__u32 nr_counters;
	__u32 free_counters;
	__u32 ispm_size;
	__u32 ispm_free;
	__u32 dspm_size;
	__u32 dspm_free;
	__u32 max_policies;
	__u32 nr_policies;
	__u32 min_period;
	__u32 hook_limit;
};

/**
 * struct apmu_counter_info - the argument of %APMU_GET_COUNTER
 * @index: in: the hardware counter
 * @users: out: how many share it; 0 if it is free
 * @select: out: its SEL register
 * @operation: out: its INFO register
 * @owners: out: who holds it, for people to read
 */
struct apmu_counter_info {
	__u32 index;
	__u32 users;
	__u32 select;
	__u32 operation;
	char owners[APMU_TEXT_SIZE];
};

/**
 * struct apmu_param - a value for a named parameter
 * @name: of an %APMU_FIELD_PARAM field, in any letter case
 * @value: within that field's range
 */
struct apmu_param {
	char name[APMU_NAME_SIZE];
	__aligned_u64 value;
};

/* Follow all threads of the process. The counters serve one thread at a time, and move between
 * those that pass milestone 0. At each move, a counter of %APMU_EVENT_TASK_AWAY becomes
 * pending, which wakes the policy.
 */
#define APMU_TASK_THREADS	(1U << 0)

/**
 * struct apmu_task - a thread whose events a policy gets, on whichever CPU it runs
 * @tid: the thread; it is followed until it ends or calls execve()
 * @nr_milestones: how many of @milestones to set; one policy at a time can have any
 * @milestones: virtual addresses of instructions, for APMU_EVENT_MILESTONES()
 * @flags: %APMU_TASK_THREADS or zero
 * @reserved: zero
 *
 * The policy's events are then encoded as for the apmu_cpu PMU. Each has one
 * private counter, which starts at 0.
 */
struct apmu_task {
	__s32 tid;
	__u32 nr_milestones;
	__aligned_u64 milestones[APMU_MAX_MILESTONES];
	__u32 flags;
	__u32 reserved[5];
};

/* Check the image, events and parameters, load nothing and return 0. */
#define APMU_LOAD_CHECK_ONLY	(1U << 0)
/* Keep the policy after its last descriptor is closed, until %APMU_UNLOAD. */
#define APMU_LOAD_DETACH	(1U << 1)

/**
 * struct apmu_load - the argument of %APMU_LOAD
 * @image: the address of a policy file's contents
 * @events: the address of @nr_events &struct apmu_event_spec
 * @params: the address of @nr_params &struct apmu_param
 * @throttle_cpus: bit n lets the policy throttle Linux CPU n
 * @task: the address of a &struct apmu_task for the events to follow, or 0
 * @image_size: in bytes
 * @nr_events: 0 for the image's own events
 * @nr_params: parameters not named keep the image's values
 * @flags: APMU_LOAD_*
 * @period: in cycles; 0 for the image's
 * @ring_records: keep at least this many records; 0 for the image's number
 * @id: out: the policy's number
 * @reserved: zero
 * @error: out: a sentence that says why the load was refused
 */
struct apmu_load {
	__aligned_u64 image;
	__aligned_u64 events;
	__aligned_u64 params;
	__aligned_u64 throttle_cpus;
	__aligned_u64 task;
	__u32 image_size;
	__u32 nr_events;
	__u32 nr_params;
	__u32 flags;
	__u32 period;
	__u32 ring_records;
	__u32 id;
	__u32 reserved;
	char error[APMU_TEXT_SIZE];
};

/**
 * struct apmu_policy_ref - the argument of %APMU_OPEN and %APMU_UNLOAD
 * @id: the policy's number
 * @flags: zero
 */
struct apmu_policy_ref {
	__u32 id;
	__u32 flags;
};

/**
 * enum apmu_policy_state - whether a policy runs, and if not, why
 * @APMU_POLICY_RUNNING: its hooks are being called
 * @APMU_POLICY_STOPPED: by %APMU_POLICY_STOP or %APMU_UNLOAD
 * @APMU_POLICY_TRAPPED: evicted for an exception, or for breaking a rule of the sandbox
 * @APMU_POLICY_RUNAWAY: evicted because a hook ran past its time limit
 * @APMU_POLICY_PE_DEAD: the processing element hung
 */
enum apmu_policy_state {
	APMU_POLICY_RUNNING = 1,
	APMU_POLICY_STOPPED,
	APMU_POLICY_TRAPPED,
	APMU_POLICY_RUNAWAY,
	APMU_POLICY_PE_DEAD,
};

/* The policy stays without a process. */
#define APMU_POLICY_F_DETACHED	(1U << 0)
/* The policy is the driver's own, and cannot be opened or unloaded. */
#define APMU_POLICY_F_KERNEL	(1U << 1)
/* The kernel has verified that the policy stays in its sandbox. */
#define APMU_POLICY_F_VERIFIED	(1U << 2)

/**
 * struct apmu_policy_status - the result of %APMU_NEXT_POLICY and %APMU_POLICY_STATUS
 * @id: the policy's number, from 1; %APMU_NEXT_POLICY finds the next above it
 * @state: an &enum apmu_policy_state
 * @flags: APMU_POLICY_F_*
 * @pid: of the process that loaded it, or 0
 * @name: from the image
 * @runs: calls of its period and activity hooks
 * @cycles: spent in those calls; the mean is @cycles / @runs
 * @records: emitted so far
 * @lost_records: those overwritten before they were read
 * @throttle_cpus: the CPUs that it may throttle
 * @time: now, on the records' timebase; 0 unless it is running
 * @time_ns: CLOCK_MONOTONIC at @time
 * @worst_cycles: the longest of the @runs
 * @late_periods: how often it fell a whole period behind, and skipped
 * @period: in cycles; 0 if it has no period hook
 * @counters: bit n is set if it holds hardware counter n
 * @code_size: in bytes
 * @state_size: in bytes
 * @record_size: the most data in one record
 * @ring_records: how many records are kept
 * @fault_hook: the &enum apmu_hook that trapped or ran away
 * @fault_cause: a trap's mcause
 * @fault_pc: a trap's PC, as an offset in the policy file; 0 if outside it
 * @fault_line: the source line of @fault_pc; 0 if it is not known
 * @reason: a sentence that says why it no longer runs
 * @thread_hits: with %APMU_TASK_THREADS, how often any thread has passed milestone 0
 * @thread_turns: and how often the counters have gone to another thread
 */
struct apmu_policy_status {
	__u32 id;
	__u32 state;
	__u32 flags;
	__s32 pid;
	char name[APMU_NAME_SIZE];
	__aligned_u64 runs;
	__aligned_u64 cycles;
	__aligned_u64 records;
	__aligned_u64 lost_records;
	__aligned_u64 throttle_cpus;
	__aligned_u64 time;
	__aligned_u64 time_ns;
	__u32 worst_cycles;
	__u32 late_periods;
	__u32 period;
	__u32 counters;
	__u32 code_size;
	__u32 state_size;
	__u32 record_size;
	__u32 ring_records;
	__u32 fault_hook;
	__u32 fault_cause;
	__u32 fault_pc;
	__u32 fault_line;
	char reason[APMU_TEXT_SIZE];
	__aligned_u64 thread_hits;
	__aligned_u64 thread_turns;
};

/**
 * struct apmu_update - the argument of %APMU_POLICY_UPDATE
 * @params: the address of @nr_params &struct apmu_param
 * @nr_params: may be 0, which only runs the update hook
 * @period: in cycles; 0 to leave it
 * @flags: zero
 * @reserved: zero
 * @error: out: a sentence that says why nothing was changed
 *
 * No hook sees half of an update. The update hook has returned when the ioctl does.
 */
struct apmu_update {
	__aligned_u64 params;
	__u32 nr_params;
	__u32 period;
	__u32 flags;
	__u32 reserved;
	char error[APMU_TEXT_SIZE];
};

/**
 * struct apmu_snapshot - the argument of %APMU_POLICY_SNAPSHOT
 * @data: the address of @size bytes, which get the state as it was between two hooks
 * @offset: within the state, a multiple of 4
 * @size: a multiple of 4
 * @flags: zero
 * @reserved: zero
 */
struct apmu_snapshot {
	__aligned_u64 data;
	__u32 offset;
	__u32 size;
	__u32 flags;
	__u32 reserved;
};

#define APMU_NR_REGISTERS	32

/**
 * struct apmu_inspect - the argument of %APMU_POLICY_INSPECT
 * @image: the address of @image_size bytes, which get the policy's file
 * @events: the address of @nr_events &struct apmu_event_spec, which get its events
 * @image_size: in: the room, or 0 if the file is not wanted; out: the file's size
 * @nr_events: in: the room, or 0 if the events are not wanted; out: their number
 * @flags: zero
 * @state_address: out: where the PE sees the policy's state, to make sense of pointers
 * @registers: out: x0 to x31 when the policy was evicted; zeros unless it was
 */
struct apmu_inspect {
	__aligned_u64 image;
	__aligned_u64 events;
	__u32 image_size;
	__u32 nr_events;
	__u32 flags;
	__u32 state_address;
	__u32 registers[APMU_NR_REGISTERS];
};

/**
 * struct apmu_record - what read() gives, whole records only
 * @time: the cycle in which the emitting hook was called; all policies share this clock
 * @sequence: counts from 0; a gap is the number of records lost
 * @size: of @data; the next record starts APMU_RECORD_BYTES(@size) further on
 * @reserved: zero
 * @data: as the policy laid it out
 */
struct apmu_record {
	__aligned_u64 time;
	__aligned_u64 sequence;
	__u32 size;
	__u32 reserved;
	__u8 data[];
};

#define APMU_RECORD_BYTES(size)	(sizeof(struct apmu_record) + (((size) + 7) & ~7U))

/**
 * enum apmu_quantity - what a threshold is on
 * @APMU_QUANTITY_BANDWIDTH: DRAM traffic, in bytes a second
 * @APMU_QUANTITY_BUDGET_USE: of the group's fullest budget, in hundredths of a percent
 * @APMU_QUANTITY_LATENCY: the mean of its LLC reads, in cycles
 * @APMU_QUANTITY_OCCUPANCY: the estimate of what it has in the LLC, in bytes
 * @APMU_NR_QUANTITIES: the number of quantities defined so far
 */
enum apmu_quantity {
	APMU_QUANTITY_BANDWIDTH,
	APMU_QUANTITY_BUDGET_USE,
	APMU_QUANTITY_LATENCY,
	APMU_QUANTITY_OCCUPANCY,
	APMU_NR_QUANTITIES
};

#define APMU_MIN_WINDOW_MS	10
#define APMU_MAX_WINDOW_MS	1000
#define APMU_MAX_THRESHOLDS	32
#define APMU_ALERT_GROUPS	17

/**
 * struct apmu_threshold - the argument of %APMU_WATCH
 * @raise: an alert is raised by a window in which the quantity is above this
 * @clear: and cleared by one in which it is below this
 * @group: what a control group's file "group_id" holds
 * @quantity: an &enum apmu_quantity
 * @window_ms: the least length of a window; it can be a quarter longer
 * @flags: zero
 * @error: why the call failed
 */
struct apmu_threshold {
	__aligned_u64 raise;
	__aligned_u64 clear;
	__u32 group;
	__u32 quantity;
	__u32 window_ms;
	__u32 flags;
	char error[APMU_TEXT_SIZE];
};

/**
 * struct apmu_group_counts - a group's totals since it was made
 * @read_bytes: from DRAM
 * @written_bytes: to DRAM
 * @occupancy_bytes: the estimate of what it has in the LLC now
 * @stalls: how often its tasks were throttled, by a budget or a policy
 * @stalled_ns: and for how long
 */
struct apmu_group_counts {
	__aligned_u64 read_bytes;
	__aligned_u64 written_bytes;
	__aligned_u64 occupancy_bytes;
	__aligned_u64 stalls;
	__aligned_u64 stalled_ns;
};

/**
 * struct apmu_alert - what one read() of a threshold's descriptor gives
 * @time_ns: the window's end, on CLOCK_MONOTONIC
 * @value: the quantity in that window
 * @sequence: counts from 0. The newest 16 alerts are kept, so a slow reader sees a gap.
 * @raised: 1, or 0 if the alert has cleared
 * @present: bit n is set if there is a group with the id n
 * @reserved: zero
 * @groups: by id, as they were at @time_ns
 */
struct apmu_alert {
	__aligned_u64 time_ns;
	__aligned_u64 value;
	__u32 sequence;
	__u32 raised;
	__u32 present;
	__u32 reserved;
	struct apmu_group_counts groups[APMU_ALERT_GROUPS];
};

#define APMU_JOB_CULPRITS	8
#define APMU_JOBS_KEPT		64

/**
 * struct apmu_job_task - a task that had a part in a job; unused if @cpus is 0
 * @pid: of its process; 0 for an idle CPU, and for a reader in a pid namespace
 * @cpus: bit n is set if it ran on Linux CPU n
 * @llc_reads: what it read from the LLC during the job, where that is counted
 * @mem_reads: those of them that went on to DRAM
 * @name: as in /proc/PID/comm, so any bytes up to a NUL
 */
struct apmu_job_task {
	__s32 pid;
	__u32 cpus;
	__u32 llc_reads;
	__u32 mem_reads;
	char name[16];
};

/* The job's response was longer than its deadline. */
#define APMU_JOB_LATE		(1U << 0)
/* It lost more than its slack. */
#define APMU_JOB_OVER_SLACK	(1U << 1)
/* The others were already being hushed, or yielding, when it was woken. */
#define APMU_JOB_FORESEEN	(1U << 2)
/* Lost time and reads were counted. Without this, too few counters were free. */
#define APMU_JOB_COUNTED	(1U << 3)

/**
 * struct apmu_job - what one read() of the descriptor of %APMU_WATCH_JOBS gives
 * @sequence: counts these records from 0, so a slow reader sees a gap
 * @number: of the job among its group's, from 1
 * @release_ns: on CLOCK_MONOTONIC: when its timer expired, or else when it was woken
 * @response_ns: from then until it ended; the sum of the five times from @waking_ns on
 * @deadline_ns: its group's, or 0
 * @slack_ns: likewise
 * @waking_ns: from each wake-up until it had its CPU
 * @running_ns: on its CPU, interrupts included
 * @preempted_ns: runnable, while another task had its CPU
 * @blocked_ns: asleep, for a lock or the like
 * @lost_ns: waiting for others' traffic while it was waking or running
 * @usual_waking_ns: the mean @waking_ns of this thread's recent jobs that were not late, or 0
 * @usual_running_ns: likewise for @running_ns
 * @usual_llc_reads: likewise for @task's llc_reads
 * @usual_mem_reads: likewise for @task's mem_reads
 * @group: what its control group's file "group_id" holds
 * @flags: APMU_JOB_*
 * @task: whose job it was; here the pid is the thread's
 * @preemptor: the task that had the CPU at the end of the longest preemption
 * @waker: the task that ended the longest block; none if an interrupt did
 * @culprits: the processes that read most on other CPUs meanwhile, worst first
 */
struct apmu_job {
	__aligned_u64 sequence;
	__aligned_u64 number;
	__aligned_u64 release_ns;
	__aligned_u64 response_ns;
	__aligned_u64 deadline_ns;
	__aligned_u64 slack_ns;
	__aligned_u64 waking_ns;
	__aligned_u64 running_ns;
	__aligned_u64 preempted_ns;
	__aligned_u64 blocked_ns;
	__aligned_u64 lost_ns;
	__aligned_u64 usual_waking_ns;
	__aligned_u64 usual_running_ns;
	__u32 usual_llc_reads;
	__u32 usual_mem_reads;
	__u32 group;
	__u32 flags;
	struct apmu_job_task task;
	struct apmu_job_task preemptor;
	struct apmu_job_task waker;
	struct apmu_job_task culprits[APMU_JOB_CULPRITS];
};

/* Begin with the oldest record that is kept, and not with the next. */
#define APMU_JOBS_FROM_OLDEST	(1U << 0)

/**
 * struct apmu_jobs_watch - the argument of %APMU_WATCH_JOBS
 * @flags: APMU_JOBS_*
 * @reserved: zero
 */
struct apmu_jobs_watch {
	__u32 flags;
	__u32 reserved;
};

#define APMU_IOCTL_TYPE		0xa7

/*
 * On /dev/apmuN. Load and open return a descriptor. They and unload need CAP_PERFMON for a
 * sandboxed policy, CAP_SYS_ADMIN if it throttles, and CAP_SYS_RAWIO for any other.
 */
#define APMU_GET_INFO		_IOR(APMU_IOCTL_TYPE, 0x00, struct apmu_info)
#define APMU_GET_COUNTER	_IOWR(APMU_IOCTL_TYPE, 0x01, struct apmu_counter_info)
#define APMU_NEXT_POLICY	_IOWR(APMU_IOCTL_TYPE, 0x02, struct apmu_policy_status)
#define APMU_LOAD		_IOWR(APMU_IOCTL_TYPE, 0x03, struct apmu_load)
#define APMU_OPEN		_IOW(APMU_IOCTL_TYPE, 0x04, struct apmu_policy_ref)
#define APMU_UNLOAD		_IOW(APMU_IOCTL_TYPE, 0x05, struct apmu_policy_ref)
/* Needs CAP_PERFMON, and returns a descriptor. It hangs up when the group has gone. */
#define APMU_WATCH		_IOWR(APMU_IOCTL_TYPE, 0x06, struct apmu_threshold)
/* Needs CAP_PERFMON. Returns a descriptor for all jobs that are late or exceed their slack. */
#define APMU_WATCH_JOBS		_IOW(APMU_IOCTL_TYPE, 0x07, struct apmu_jobs_watch)

/*
 * On a policy's descriptor. Once the policy has ended, poll() gives POLLHUP and
 * read() gives the remaining records, then 0; status and snapshot still work.
 */
#define APMU_POLICY_STATUS	_IOR(APMU_IOCTL_TYPE, 0x20, struct apmu_policy_status)
#define APMU_POLICY_UPDATE	_IOWR(APMU_IOCTL_TYPE, 0x21, struct apmu_update)
#define APMU_POLICY_SNAPSHOT	_IOW(APMU_IOCTL_TYPE, 0x22, struct apmu_snapshot)
#define APMU_POLICY_STOP	_IO(APMU_IOCTL_TYPE, 0x23)
#define APMU_POLICY_INSPECT	_IOWR(APMU_IOCTL_TYPE, 0x24, struct apmu_inspect)

#endif /* _UAPI_LINUX_APMU_H */
