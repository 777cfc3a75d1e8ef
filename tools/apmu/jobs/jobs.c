// SPDX-License-Identifier: GPL-2.0-only
/* apmu jobs: how critical groups' jobs fare, and why each late one was late. */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "budget/settings.h"
#include "common/device.h"
#include "common/keeper.h"
#include "common/options.h"
#include "common/rates.h"
#include "jobs/entry.h"
#include "jobs/job_stats.h"
#include "jobs/summary.h"
#include "monitor/keep_away.h"

#define MIN_INTERVAL_NS	(10 * NS_PER_MS)
/* The driver keeps enough records for a late job every 0.5 ms meanwhile. */
#define FETCH_NS	(30 * NS_PER_MS)
#define MOST_ENTRIES	4096

static const char usage[] =
"Usage: apmu jobs [GROUP] [OPTION]... [-- COMMAND [ARG]...]\n"
"Sum up the jobs of GROUP, or of all critical groups, and explain each job that is past\n"
"its deadline or loses more than its slack. A job lasts from a task's wake-up until it\n"
"sleeps. COMMAND is run in GROUP, or else in a critical group of its own.\n"
"\n"
"  -l, --late           print only the late jobs, beginning with those that are kept\n"
"  -d, --deadline TIME  the deadline of COMMAND's own group, such as 3ms\n"
"  -C, --cpus CPUS      run COMMAND on these CPUs\n"
"  -i, --interval TIME  print this often (default: 1s; COMMAND is summed up at its end)\n"
"  -n, --count N        end after N late jobs\n"
"  -t, --time TIME      end after this long\n"
"  -1, --once           print what there is now, and end\n"
"  -o, --output FILE    write to FILE, apart from what COMMAND prints\n"
"  -j, --json           print a JSON object a line\n"
"\n"
"Examples: apmu jobs --deadline 3ms --cpus 3 -- ./control\n"
"          apmu budget set loop --pid 812 --deadline 3ms; apmu jobs loop\n";

static const struct option long_options[] = {
	{ "late",     no_argument,       NULL, 'l' },
	{ "deadline", required_argument, NULL, 'd' },
	{ "cpus",     required_argument, NULL, 'C' },
	{ "interval", required_argument, NULL, 'i' },
	{ "count",    required_argument, NULL, 'n' },
	{ "time",     required_argument, NULL, 't' },
	{ "once",     no_argument,       NULL, '1' },
	{ "output",   required_argument, NULL, 'o' },
	OPTION_JSON, OPTION_HELP, {}
};

struct entry {
	struct apmu_job job;
	json_object *group;
};

/**
 * struct jobs - the options, and what lasts while we watch
 * @run: for how long
 * @name: the group's, or NULL for all that are critical
 * @path: of the output, or NULL
 * @deadline_us: for a group of our own
 * @cpus: for the command, or 0
 * @interval_ns: between summaries, or 0
 * @left: how many more entries are wanted
 * @only_late: no summary is
 * @once: nothing is waited for
 * @json: the format
 * @groups: those that are watched, each with its "group_id"
 * @busy_cpus: where their jobs run
 * @miss_ns: what a miss of the LLC takes more than a hit
 * @records: the descriptor of the late jobs
 * @sequence: that of the next one, or 0 before the first
 * @nr_entries: how many wait to be printed
 * @entries: those
 */
struct jobs {
	struct run run;
	char *name;
	const char *path;
	uint64_t deadline_us, cpus, interval_ns, left;
	bool only_late, once, json;
	json_object *groups;
	uint64_t busy_cpus;
	double miss_ns;
	int records;
	uint64_t sequence;
	size_t nr_entries;
	struct entry entries[MOST_ENTRIES];
};

static void add_option(struct jobs *jobs, int option, char *text)
{
	if (option == 'l')
		jobs->only_late = true;
	else if (option == 'd')
		jobs->deadline_us = parse_microseconds("--deadline", text, "none");
	else if (option == 'C')
		jobs->cpus |= parse_cpus("--cpus", text);
	else if (option == 'i')
		jobs->interval_ns = parse_time("--interval", text, NS_PER_SECOND);
	else if (option == 'n')
		jobs->left = parse_number("--count", text, 1, UINT32_MAX);
	else if (option == 't')
		jobs->run.limit_ns = parse_time("--time", text, NS_PER_SECOND);
	else if (option == '1')
		jobs->once = true;
	else if (option == 'o')
		jobs->path = text;
	else
		jobs->json = true;
}

static void parse_arguments(struct jobs *jobs, int argc, char **argv)
{
	int option, own = count_own_arguments(argc, argv);
	char **command = own + 1 < argc ? argv + own + 1 : NULL;

	while ((option = next_option(own, argv, "ld:C:i:n:t:1o:jh", long_options)) != -1)
		add_option(jobs, option, optarg);
	jobs->name = next_argument(own, argv);
	expect_no_arguments(own, argv);
	jobs->run.command = command;

	if (jobs->deadline_us && (jobs->name || !command))
		usage_error("--deadline is for a command; 'apmu budget set' gives a group one");
	if (jobs->only_late && command && !jobs->name && !jobs->deadline_us)
		usage_error("no job is late without a --deadline");
	if (jobs->cpus && !command)
		usage_error("--cpus is for a command, which comes after '--'");
	if (jobs->cpus & ~online_cpus())
		errx(EXIT_FAILURE, "CPU %s is not online", list_of(jobs->cpus & ~online_cpus()));
	if (jobs->once && command)
		usage_error("--once does not wait for a command");
	if (jobs->interval_ns && jobs->interval_ns < MIN_INTERVAL_NS)
		usage_error("--interval is at least 10ms");
	if (!jobs->interval_ns && !command)
		jobs->interval_ns = NS_PER_SECOND;
}

static const char *own_group;

static void delete_own_group(void)
{
	apmu_budget_delete(0, own_group);
	keeper_dismiss();
}

/* It has no CPUs, as those would not go back to the groups that they came from. */
static char *make_own_group(uint64_t deadline_us)
{
	json_object *change = new_change(), *group;
	static char name[32];

	snprintf(name, sizeof(name), "jobs-%d", getpid());
	if (*resctrl_read(name, "group_id"))
		errx(EXIT_FAILURE, "there is a group '%s' already", name);
	group = group_at(groups_of(change), name);
	put_number(group, "critical", 1);
	put_number(group, "deadline_us", deadline_us);

	own_group = name;
	keeper_start("exec \"$APMU_KEEPER\" budget clear \"$1\" 2>/dev/null",
		     (const char *[]){ name, NULL });
	atexit(delete_own_group);
	check(apply_setup(change, 0));
	return name;
}

static void read_groups(struct jobs *jobs)
{
	json_object *setup = read_setup();

	json_object_put(jobs->groups);
	jobs->groups = json_object_new_array();
	for_each_item(group, groups_of(setup)) {
		if (!number_of(group, "critical") ||
		    (jobs->name && strcmp(jobs->name, text_of(group, "name"))))
			continue;
		if (put_count(group, "group_id"))
			append(jobs->groups, json_object_get(group));
	}
	jobs->busy_cpus = jobs->cpus | critical_cpus(groups_of(setup));
	jobs->miss_ns = number_of(object_at(setup, "calibration"), calibration_keys[MISS_CYCLES]) *
			NS_PER_SECOND / device_info()->clock_hz;
	json_object_put(setup);
}

static void choose_groups(struct jobs *jobs)
{
	bool any_can_be_late = false;

	if (jobs->name)
		jobs->name = strdup(text_of(existing_group(read_setup(), jobs->name), "name"));
	else if (jobs->run.command)
		jobs->name = make_own_group(jobs->deadline_us);
	read_groups(jobs);

	if (!length_of(jobs->groups) && jobs->name)
		errx(EXIT_FAILURE,
		     "'%s' is not critical; give it a --deadline with 'apmu budget set'",
		     jobs->name);
	if (!length_of(jobs->groups))
		errx(EXIT_FAILURE,
		     "no group is critical; give one a --deadline with 'apmu budget set'");
	for_each_item(group, jobs->groups)
		any_can_be_late |= number_of(group, "deadline_us") || number_of(group, "slack_us");
	if (!any_can_be_late)
		warnx("without a --deadline, no job is late");
}

/* In the child that becomes the command. */
static bool join_group(void *context)
{
	const struct jobs *jobs = context;
	cpu_set_t cpus;
	int result;

	CPU_ZERO(&cpus);
	for_each_cpu(cpu, jobs->cpus)
		CPU_SET(cpu, &cpus);
	if (jobs->cpus && sched_setaffinity(0, sizeof(cpus), &cpus))
		return false;
	result = apmu_budget_move(0, jobs->name, 0);
	if (result)
		warnx("%s", apmu_error());
	errno = -result;
	return !result;
}

static json_object *group_of(const struct jobs *jobs, const struct apmu_job *job)
{
	for_each_item(group, jobs->groups)
		if (number_of(group, "group_id") == job->group)
			return group;
	return NULL;
}

/* The driver drops the records of an earlier group with the same id at this one's first job. */
static bool has_had_no_job(json_object *group)
{
	json_object *stats = read_job_stats(text_of(group, "name"));
	bool none = stats && !number_of(stats, "jobs");

	json_object_put(stats);
	return none;
}

static void print_entries(struct jobs *jobs)
{
	for (struct entry *entry = jobs->entries; jobs->nr_entries; jobs->nr_entries--, entry++) {
		struct cause cause = find_cause(&entry->job, jobs->miss_ns);

		(jobs->json ? print_entry_as_json : print_entry)(&entry->job,
								 text_of(entry->group, "name"),
								 &cause);
		json_object_put(entry->group);
	}
}

static void add_entry(struct jobs *jobs, const struct apmu_job *job)
{
	bool is_kept = job->release_ns < jobs->run.started;
	json_object *group = group_of(jobs, job);

	if (!group && !jobs->name && !is_kept) {
		read_groups(jobs);
		group = group_of(jobs, job);
	}
	if (!group || (is_kept && has_had_no_job(group)))
		return;

	if (jobs->nr_entries == MOST_ENTRIES)
		print_entries(jobs);
	jobs->entries[jobs->nr_entries++] = (struct entry){ *job, json_object_get(group) };
	jobs->busy_cpus |= job->task.cpus;
	jobs->left--;
}

/* Returns how many records there were. */
static int fetch_records(struct jobs *jobs)
{
	struct apmu_job job;
	int nr;

	for (nr = 0; nr < APMU_JOBS_KEPT && jobs->left; nr++) {
		if (!check(apmu_jobs_read(jobs->records, &job, sizeof(job))))
			break;
		if (jobs->sequence && job.sequence > jobs->sequence)
			warnx("%ju late jobs were overwritten before they could be read",
			      (uintmax_t)(job.sequence - jobs->sequence));
		jobs->sequence = job.sequence + 1;
		add_entry(jobs, &job);
	}
	keep_away_from(jobs->busy_cpus);
	return nr;
}

static void refresh(struct jobs *jobs)
{
	read_groups(jobs);
	if (jobs->name && !length_of(jobs->groups))
		errx(EXIT_FAILURE, "'%s' has gone, or is no longer critical", jobs->name);
	for_each_item(group, jobs->groups)
		jobs->busy_cpus |= pinned_cpus(text_of(group, "name"));
	keep_away_from(jobs->busy_cpus);
}

static void report(struct jobs *jobs)
{
	/* Nobody sees a file before the end. */
	if (out == stdout)
		print_entries(jobs);
	refresh(jobs);
	if (jobs->interval_ns && !jobs->only_late) {
		print_entries(jobs);
		print_summary(jobs->groups, jobs->json);
	}
	flush_output();
}

/*
 * Printing an entry at once would make enough traffic for the next job to be late too. So
 * entries wait for the next interval, and we are not woken for each.
 */
static void follow(struct jobs *jobs)
{
	uint64_t interval = jobs->interval_ns ?: NS_PER_SECOND, due = now_ns() + interval;

	/* Those that were kept need not wait. */
	fetch_records(jobs);
	print_entries(jobs);
	flush_output();

	while (jobs->left && run_wait(&jobs->run, jobs->records, due) != RUN_OVER) {
		int nr = fetch_records(jobs);

		if (!jobs->left)
			return;
		if (now_ns() >= due) {
			report(jobs);
			due = now_ns() + interval;
		} else if (nr < APMU_JOBS_KEPT / 2 && !run_sleep(&jobs->run, FETCH_NS)) {
			return;
		}
	}
}

static int jobs_main(int argc, char **argv)
{
	static struct jobs jobs;
	int status;

	jobs.left = UINT64_MAX;
	parse_arguments(&jobs, argc, argv);
	jobs.records = check(apmu_device_watch_jobs(device(), jobs.only_late && !jobs.run.command ?
						    APMU_JOBS_FROM_OLDEST : 0));
	redirect_output(jobs.path ?: "-");
	choose_groups(&jobs);
	resctrl_keep_open();

	jobs.run.prepare = join_group;
	jobs.run.context = &jobs;
	run_start(&jobs.run);
	if (!jobs.once) {
		refresh(&jobs);
		follow(&jobs);
	}
	status = run_finish(&jobs.run);
	fetch_records(&jobs);
	print_entries(&jobs);
	if (!jobs.only_late)
		print_summary(jobs.groups, jobs.json);
	return status;
}

const struct verb jobs_verb = {
	.name = "jobs",
	.summary = "sum up critical jobs, and explain the late ones",
	.usage = usage,
	.main = jobs_main,
};
