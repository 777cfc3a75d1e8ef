// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "common/output.h"
#include "jobs/entry.h"

/**
 * struct part_words - how a part of the response is named
 * @key: as a cause in JSON
 * @label: of its line
 * @cause: as the main cause
 * @link: between that and the task to blame
 */
static const struct part_words {
	const char *key, *label, *cause, *link;
} words[NR_PARTS] = {
	[WAKING] = { "waking", "wake-up latency", "a slow wake-up" },
	[RUNNING] = { "running", "running", "its own work" },
	[PREEMPTED] = { "preempted", "preempted", "preemption", " by " },
	[BLOCKED] = { "blocked", "blocked", "a wait", " for " },
	[MEMORY] = { "memory", "lost to memory", "memory traffic", ", led by " },
};

static uintmax_t us(uint64_t ns)
{
	return (ns + NS_PER_US / 2) / NS_PER_US;
}

static bool is_counted(const struct apmu_job *job)
{
	return job->flags & APMU_JOB_COUNTED;
}

/* In a pid namespace every task has the pid 0. */
static const char *name_of(const struct apmu_job_task *task)
{
	return !task->pid && !strncmp(task->name, "swapper", strlen("swapper")) ? "(idle)" :
										  task->name;
}

static void print_task(const char *link, const struct apmu_job_task *task)
{
	if (!task || !task->cpus)
		return;
	fputs(link, out);
	print_text(name_of(task));
	if (task->pid)
		fprintf(out, " (pid %d)", task->pid);
}

static void print_heading(const struct apmu_job *job, const char *group, const struct cause *cause)
{
	fprintf(out, "Job %ju of ", (uintmax_t)job->number);
	print_text(group);
	fprintf(out, " took %ju us", us(job->response_ns));
	if (job->flags & APMU_JOB_LATE)
		fprintf(out, ", past its deadline of %ju us", us(job->deadline_ns));
	if (job->flags & APMU_JOB_OVER_SLACK)
		fprintf(out, ", and lost more than its slack of %ju us", us(job->slack_ns));

	fprintf(out, "\n  Main cause: %s", words[cause->part].cause);
	if (cause->part == RUNNING && !is_counted(job))
		fputs(" or memory traffic", out);
	print_task(words[cause->part].link, cause->task);
	fprintf(out, ", +%ju us\n  Released at %ju.%06ju s: ", us(cause->excess_ns),
		(uintmax_t)(job->release_ns / NS_PER_SECOND),
		(uintmax_t)(job->release_ns % NS_PER_SECOND / NS_PER_US));
	print_text(job->task.name);
	fprintf(out, ", thread %d, on CPU %s\n", job->task.pid, list_of(job->task.cpus));
}

static void print_part(enum part part, uint64_t ns, uint64_t usual_ns, const char *link,
		       const struct apmu_job_task *task)
{
	fprintf(out, "    %-15s %7ju us", words[part].label, us(ns));
	if (usual_ns)
		fprintf(out, "  usually %ju", us(usual_ns));
	print_task(link, task);
	putc('\n', out);
}

static void print_misses(const struct apmu_job *job, const struct cause *cause)
{
	fprintf(out, "  It missed the LLC in %u of %u reads", job->task.mem_reads,
		job->task.llc_reads);
	if (has_usual(job))
		fprintf(out, ", usually in %u of %u", job->usual_mem_reads, job->usual_llc_reads);
	if (us(cause->evicted_ns))
		fprintf(out, "; evictions took %ju us of its running", us(cause->evicted_ns));
	putc('\n', out);
}

static void print_culprits(const struct apmu_job_task *tasks)
{
	if (tasks->cpus)
		fputs("  Meanwhile:  LLC READS  DRAM READS  CPUS   PROCESS\n", out);
	for (int i = 0; i < APMU_JOB_CULPRITS && tasks[i].cpus; i++) {
		fprintf(out, "%23u %11u  %-5s", tasks[i].llc_reads, tasks[i].mem_reads,
			list_of(tasks[i].cpus));
		print_task("  ", &tasks[i]);
		putc('\n', out);
	}
}

/* This is printed while jobs run, so it does without the traffic of building JSON first. */
void print_entry(const struct apmu_job *job, const char *group, const struct cause *cause)
{
	print_heading(job, group, cause);
	print_part(WAKING, job->waking_ns, job->usual_waking_ns, NULL, NULL);
	print_part(RUNNING, job->running_ns, job->usual_running_ns, NULL, NULL);
	print_part(PREEMPTED, job->preempted_ns, 0, "  by ", &job->preemptor);
	print_part(BLOCKED, job->blocked_ns, 0, "  woken by ", &job->waker);
	if (is_counted(job)) {
		print_part(MEMORY, job->lost_ns, 0, NULL, NULL);
		print_misses(job, cause);
		print_culprits(job->culprits);
	} else {
		fputs("  Too few counters were free to tell memory traffic from running.\n", out);
	}
	putc('\n', out);
}

static json_object *task_to_json(const struct apmu_job_task *task)
{
	json_object *object;

	if (!task || !task->cpus)
		return NULL;
	object = json_object_new_object();
	put_number(object, "pid", task->pid);
	put_text(object, "name", name_of(task));
	put_list(object, "cpus", task->cpus);
	return object;
}

static void put_if(bool is_known, json_object *object, const char *key, uint64_t number)
{
	put(object, key, is_known ? json_object_new_uint64(number) : NULL);
}

static void put_reads(json_object *entry, const struct apmu_job *job, const struct cause *cause)
{
	bool counted = is_counted(job), usual = counted && has_usual(job);
	json_object *culprits;

	put_if(counted, entry, "llc_reads", job->task.llc_reads);
	put_if(counted, entry, "mem_reads", job->task.mem_reads);
	put_if(usual, entry, "usual_llc_reads", job->usual_llc_reads);
	put_if(usual, entry, "usual_mem_reads", job->usual_mem_reads);
	put_if(usual, entry, "evicted_ns", cause->evicted_ns);
	culprits = put(entry, "culprits", json_object_new_array());
	for (int i = 0; i < APMU_JOB_CULPRITS && job->culprits[i].cpus; i++) {
		json_object *culprit = append(culprits, task_to_json(&job->culprits[i]));

		put_number(culprit, "llc_reads", job->culprits[i].llc_reads);
		put_number(culprit, "mem_reads", job->culprits[i].mem_reads);
	}
}

void print_entry_as_json(const struct apmu_job *job, const char *group, const struct cause *cause)
{
	json_object *entry = json_object_new_object();

	put_text(entry, "type", "job");
	put_text(entry, "group", group);
	put_number(entry, "number", job->number);
	put_text(entry, "cause", words[cause->part].key);
	put(entry, "blamed", task_to_json(cause->task));
	put_number(entry, "excess_ns", cause->excess_ns);
	put(entry, "late", json_object_new_boolean(job->flags & APMU_JOB_LATE));
	put(entry, "over_slack", json_object_new_boolean(job->flags & APMU_JOB_OVER_SLACK));
	put(entry, "foreseen", json_object_new_boolean(job->flags & APMU_JOB_FORESEEN));
	put(entry, "thread", task_to_json(&job->task));
	put_number(entry, "release_ns", job->release_ns);
	put_number(entry, "response_ns", job->response_ns);
	put_if(job->deadline_ns, entry, "deadline_ns", job->deadline_ns);
	put_if(job->slack_ns, entry, "slack_ns", job->slack_ns);
	put_number(entry, "waking_ns", job->waking_ns);
	put_number(entry, "running_ns", job->running_ns);
	put_number(entry, "preempted_ns", job->preempted_ns);
	put_number(entry, "blocked_ns", job->blocked_ns);
	put_if(is_counted(job), entry, "lost_ns", job->lost_ns);
	put_if(has_usual(job), entry, "usual_waking_ns", job->usual_waking_ns);
	put_if(has_usual(job), entry, "usual_running_ns", job->usual_running_ns);
	put(entry, "preemptor", task_to_json(&job->preemptor));
	put(entry, "waker", task_to_json(&job->waker));
	put_reads(entry, job, cause);
	print_json(entry);
	json_object_put(entry);
}
