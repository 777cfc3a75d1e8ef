/* SPDX-License-Identifier: GPL-2.0-only */
/* Following tasks. The hardware does not say which task caused an event (S6). So
 * this layer tells the other layers when a CPU switches tasks or a task wakes up.
 * It also keeps a small number for each task, its tag, which says what group the
 * task is in. Children inherit the tag.
 *
 * It uses the scheduler's tracepoints, and only while there is a listener.
 * Inherited perf events would cost unwatched tasks nothing. But a setuid program
 * drops them, and they make each switch of a watched task far slower.
 *
 * The start and stop functions sleep, and take the CPU hotplug lock.
 */
#ifndef APMU_TASK_H
#define APMU_TASK_H

#include <linux/sched.h>
#include <linux/smp.h>

struct tracepoint;

/**
 * struct apmu_probe - a function on one of the kernel's tracepoints
 * @tracepoint: NULL while it is not attached
 * @function: takes @data, then the tracepoint's arguments
 * @data: for @function
 */
struct apmu_probe {
	struct tracepoint *tracepoint;
	void *function;
	void *data;
};

/*
 * Returns 0, -ENOENT if the kernel has no tracepoint called @name, or -ENOMEM. The compiler
 * checks @function's type against the tracepoint's, so its header must be included.
 */
#define apmu_probe_attach(probe, name, function, data) ({				\
	typeof(function) *__function = (function);					\
											\
	check_trace_callback_type_##name(__function);					\
	__apmu_probe_attach(probe, #name, __function, data);				\
})

int __apmu_probe_attach(struct apmu_probe *probe, const char *name, void *function, void *data);
/* Does nothing to a probe that is not attached. Calls may still be running. */
void apmu_probe_detach(struct apmu_probe *probe);
/* Wait for the running calls of every probe that has been detached. */
void apmu_probes_synchronize(void);
/* Detach @nr probes and wait, unless the first is not attached. */
void apmu_probes_stop(struct apmu_probe *probes, unsigned int nr);

/**
 * struct apmu_switch_watch - a listener to every CPU's task switches
 * @switching: runs on the CPU that is about to run @next, with interrupts off
 *             and under its run queue's lock, so it must wake no task and start
 *             no timer. After apmu_switch_repeat(), @prev is @next.
 * @probe: private
 */
struct apmu_switch_watch {
	void (*switching)(struct apmu_switch_watch *watch, struct task_struct *prev,
			  struct task_struct *next);
	struct apmu_probe probe;
};

int apmu_switch_watch_start(struct apmu_switch_watch *watch);
/* Waits for running calls. Does nothing to a watch that is not started. */
void apmu_switch_watch_stop(struct apmu_switch_watch *watch);
/* Call @watch for the task that each online CPU in @cpus is running, and wait. */
void apmu_switch_repeat(struct apmu_switch_watch *watch, const struct cpumask *cpus);

enum apmu_how_runnable {
	APMU_WOKEN,
	APMU_WOKEN_BY_CURRENT,
	APMU_FOUND_RUNNABLE,	/* it is new, or is switched in */
	APMU_MOVING,		/* it is about to move to the CPU, and may have to wait there */
};

/**
 * struct apmu_runnable_watch - a listener to which tasks want a CPU
 * @runnable: @task wants @cpu. This can be called twice for one wake-up. It runs on any CPU,
 *            under the scheduler's locks.
 * @switching: as for a switch watch, after @runnable has heard of @next. With @sleeps, @prev has
 *             gone to sleep or exited, or SCHED_DEADLINE has throttled it.
 * @timer: the running task has started a timer, which @expires on CLOCK_MONOTONIC. That is on
 *         another @cpu if this one has no tick. Interrupts are off.
 * @probes: private
 */
struct apmu_runnable_watch {
	void (*runnable)(struct apmu_runnable_watch *watch, struct task_struct *task,
			 unsigned int cpu, enum apmu_how_runnable how);
	void (*switching)(struct apmu_runnable_watch *watch, struct task_struct *prev,
			  struct task_struct *next, bool sleeps);
	void (*timer)(struct apmu_runnable_watch *watch, ktime_t expires, unsigned int cpu);
	struct apmu_probe probes[6];
};

/* As for a switch watch. */
int apmu_runnable_watch_start(struct apmu_runnable_watch *watch);
void apmu_runnable_watch_stop(struct apmu_runnable_watch *watch);

/**
 * struct apmu_thread_watch - a listener to one thread, until it calls exec
 * @running: the thread starts or stops running on this CPU. The calls alternate,
 *           begin with true, and have the context of &apmu_switch_watch.switching.
 * @task: private, as is the rest
 * @is_running: what @running was last told
 * @has_ended: the thread has called exec
 * @switches: follows the thread
 * @exec: ends the watch
 */
struct apmu_thread_watch {
	void (*running)(struct apmu_thread_watch *watch, bool running);
	struct task_struct *task;
	bool is_running;
	bool has_ended;
	struct apmu_switch_watch switches;
	struct apmu_probe exec;
};

/* If @task is running, @watch hears of it before this returns. */
int apmu_thread_watch_start(struct apmu_thread_watch *watch, struct task_struct *task);
/* Waits for running calls. It does not call @watch again to say that the thread has stopped. */
void apmu_thread_watch_stop(struct apmu_thread_watch *watch);

#define APMU_MAX_CGROUPS	32
#define APMU_CGROUP_PATH_SIZE	256

/**
 * struct apmu_cgroup_tags - the tags that cgroups give to the tasks in and below them
 * @nr: of @entries
 * @entries: one for each cgroup, which need not exist
 * @entries.path: from the root of the unified hierarchy, such as "/batch.slice"
 * @entries.tag: under 64
 */
struct apmu_cgroup_tags {
	unsigned int nr;
	struct {
		char path[APMU_CGROUP_PATH_SIZE];
		u8 tag;
	} entries[APMU_MAX_CGROUPS];
};

/* A path that is listed already gets the new tag. Returns 0 or -ENOSPC. */
int apmu_cgroup_tags_add(struct apmu_cgroup_tags *list, const char *path, u8 tag);
void apmu_cgroup_tags_remove(struct apmu_cgroup_tags *list, u8 tag);
/* A bit for each tag that is listed. */
u64 apmu_cgroup_tags_mask(const struct apmu_cgroup_tags *list);
/* The tag of the nearest listed cgroup that holds @task, or 0. */
u8 apmu_cgroup_tag_of(const struct apmu_cgroup_tags *list, struct task_struct *task);

/* In &apmu_tags.by_pid: the task has no tag of its own, and the other bits are its cgroup's. */
#define APMU_TAG_OF_CGROUP	BIT(7)

/**
 * struct apmu_tags - a tag for each task: its own if that is not 0, else its cgroup's
 * @by_pid: NULL while no task has a tag
 * @lock: serialises the writers of @by_pid, and guards @cgroups. No lock is taken under it.
 * @cgroups: the list in force
 * @watch: is called for a running task when its tag changes
 * @repeats: IPIs that make that call on another CPU, without waiting for it
 * @fork: gives a new thread or child its parent's own tag
 * @exec: moves a tag when a thread takes over its leader's pid
 * @migrate: follows tasks from one cgroup to another
 */
struct apmu_tags {
	u8 *by_pid;
	raw_spinlock_t lock;
	struct apmu_cgroup_tags cgroups;
	struct apmu_switch_watch *watch;
	call_single_data_t __percpu *repeats;
	struct apmu_probe fork;
	struct apmu_probe exec;
	struct apmu_probe migrate;
};

/* Every task starts with 0, and no cgroup is listed. The caller serialises these five. */
int apmu_tags_start(struct apmu_tags *tags, struct apmu_switch_watch *watch);
void apmu_tags_stop(struct apmu_tags *tags);
/* Sets the task's own tag. */
void apmu_tag_set(struct apmu_tags *tags, struct task_struct *task, u8 tag);
/* On return no task has the tag @from. A task that had it as its own tag now has @to. */
void apmu_tags_replace(struct apmu_tags *tags, u8 from, u8 to);
void apmu_tags_set_cgroups(struct apmu_tags *tags, const struct apmu_cgroup_tags *cgroups);

/* Call it with interrupts off, or serialised with apmu_tags_stop(). */
static inline u8 apmu_tag_of(const struct apmu_tags *tags, const struct task_struct *task)
{
	const u8 *by_pid = READ_ONCE(tags->by_pid);

	return by_pid ? READ_ONCE(by_pid[task->pid]) & ~APMU_TAG_OF_CGROUP : 0;
}

#endif /* APMU_TASK_H */
