// SPDX-License-Identifier: GPL-2.0-only
/* apmu budget set, run and shield: change a group and move processes into it, or do nothing. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "budget/actions.h"
#include "budget/settings.h"
#include "budget/shield.h"
#include "budget/shield_record.h"
#include "budget/threads.h"
#include "common/device.h"
#include "common/keeper.h"
#include "common/options.h"

#define MAX_PIDS	1024

enum {
	OPTION_CGROUP = 256, OPTION_HUSH, OPTION_LEAD, OPTION_JOB_LIMIT, OPTION_SLACK,
	OPTION_DEADLINE
};

static const struct option options[] = {
	{ "pid",       required_argument, NULL, 'p' },
	{ "cpus",      required_argument, NULL, 'C' },
	{ "cgroup",    required_argument, NULL, OPTION_CGROUP },
	{ "mode",      required_argument, NULL, 'm' },
	{ "critical",  required_argument, NULL, 'c' },
	{ "enforcer",  required_argument, NULL, 'e' },
	{ "burst",     required_argument, NULL, 'b' },
	{ "hush",      required_argument, NULL, OPTION_HUSH },
	{ "lead",      required_argument, NULL, OPTION_LEAD },
	{ "job-limit", required_argument, NULL, OPTION_JOB_LIMIT },
	{ "slack",     required_argument, NULL, OPTION_SLACK },
	{ "deadline",  required_argument, NULL, OPTION_DEADLINE },
	OPTION_HELP, {}
};

/**
 * struct request - what the user asks for, and what it takes to undo it
 * @is_shield: the action is "shield"
 * @words: the action and its arguments as typed, without @command
 * @command: what this process is to become, in the group, or NULL
 * @name: the group's, as typed
 * @group: the settings that were given
 * @changes: whether there are any
 * @pids: the processes to move into the group, and this one first if there is a command
 * @nr_pids: how many
 * @before: the set-up
 * @record: that of the shields, if @is_shield
 * @places: where the processes' threads were
 */
struct request {
	bool is_shield;
	const char **words;
	char **command;
	char *name;
	json_object *group;
	bool changes;
	pid_t pids[MAX_PIDS];
	size_t nr_pids;
	json_object *before, *record, *places;
};

static void add_limit(json_object *limits, char *text)
{
	const char *typed = strsep(&text, "="), *resource = resource_name(typed);

	if (!text)
		usage_error("'%s' is not of the form RESOURCE=VALUE, such as ACT=25", typed);
	if (json_object_object_get(limits, resource))
		usage_error("%s is given twice", resource);
	put_text(limits, resource, trim(text));
}

/* Takes what pidof and pgrep print, too. */
static void add_pids(struct request *request, char *list)
{
	size_t before = request->nr_pids;

	for (char *word = strtok(list, ", \t\r\n"); word; word = strtok(NULL, ", \t\r\n")) {
		if (request->nr_pids == MAX_PIDS)
			usage_error("--pid takes at most %d processes", MAX_PIDS);
		request->pids[request->nr_pids++] = parse_number("--pid", word, 1, INT32_MAX);
	}
	if (request->nr_pids == before)
		usage_error("--pid names no process");
}

/* The group's name is the first word that is no option, and limits are the others. */
static void add_word(struct request *request, char *word, json_object *limits)
{
	if (request->name)
		add_limit(limits, word);
	else
		request->name = word;
}

static void put_burst(json_object *group, char *text)
{
	if (strcasecmp(trim(text), "auto"))
		put_number(group, "burst_us", parse_microseconds("--burst", text, NULL));
	else
		put_text(group, "burst_us", "auto");
}

static void add_option(struct request *request, int option, char *text)
{
	json_object *group = request->group;

	if (option == 'p')
		add_pids(request, text);
	else if (option == 'C')
		put_list(group, "cpus",
			 cpus_of(group) | (*trim(text) ? parse_cpus("--cpus", text) : 0));
	else if (option == OPTION_CGROUP)
		add_line(group, "cgroups", trim(text));
	else if (option == 'm')
		put_text(group, "mode", trim(text));
	else if (option == 'e')
		put_text(group, "enforcer", trim(text));
	else if (option == 'c')
		put_number(group, "critical", parse_number("--critical", text, 0, 1));
	else if (option == 'b')
		put_burst(group, text);
	else if (option == OPTION_HUSH)
		put_number(group, "hush", parse_number("--hush", text, 0, 1));
	else if (option == OPTION_LEAD)
		put_number(group, "lead_us", parse_microseconds("--lead", text, "auto"));
	else if (option == OPTION_SLACK)
		put_number(group, "slack_us", parse_microseconds("--slack", text, "none"));
	else if (option == OPTION_DEADLINE)
		put_number(group, "deadline_us", parse_microseconds("--deadline", text, "none"));
	else
		put_number(group, "job_limit_us", parse_microseconds("--job-limit", text, NULL));
}

static void imply_critical(json_object *group)
{
	if (!number_of(group, "slack_us") && !number_of(group, "deadline_us"))
		return;
	if (setting_of(group, "critical") && !number_of(group, "critical"))
		usage_error("only a critical group has a slack or a deadline");
	put_number(group, "critical", 1);
}

/* Parsing cuts the arguments up, so this comes first. */
static void keep_words(struct request *request, int argc, char **argv)
{
	request->words = calloc(argc + 1, sizeof(*request->words));
	for (int i = 0; i < argc; i++) {
		if (request->words)
			request->words[i] = i ? strdup(argv[i]) :
					    request->is_shield ? "shield" : "set";
		if (!request->words || !request->words[i])
			err(EXIT_FAILURE, NULL);
	}
}

static void parse_request(struct request *request, int argc, char **argv)
{
	json_object *limits = json_object_new_object();
	char *word;
	int option;

	keep_words(request, argc, argv);
	request->group = json_object_new_object();
	while ((option = next_option(argc, argv, "p:C:m:c:e:b:h", options)) != -1)
		add_option(request, option, optarg);
	while ((word = next_argument(argc, argv)))
		add_word(request, word, limits);
	imply_critical(request->group);

	request->changes = request->is_shield || json_object_object_length(request->group) ||
			   json_object_object_length(limits);
	put(request->group, "limits", limits);
}

static void parse_request_and_command(struct request *request, int argc, char **argv)
{
	int own = count_own_arguments(argc, argv);

	if (own + 1 < argc) {
		request->command = argv + own + 1;
		request->pids[request->nr_pids++] = getpid();
	}
	parse_request(request, own, argv);
}

/* Gives the group its name as the driver has it. */
static void check_request(struct request *request)
{
	json_object *known = request->name ? lookup_group(request->before, request->name) : NULL;

	if (!request->name || (!known && strchr(request->name, '=')))
		usage_error("name a group first, as in 'apmu budget set bulk --cpus 1-3 ACT=25'");
	if (!request->changes && !request->nr_pids)
		usage_error("there is nothing to set; give a limit such as ACT=25");
	if (!request->changes)
		known = existing_group(request->before, request->name);
	if (!known && !request->nr_pids && !setting_of(request->group, "cpus") &&
	    !setting_of(request->group, "cgroups"))
		usage_error("there is no group '%s' yet; make it with --cpus, --pid or --cgroup",
			    trim(request->name));
	for (size_t i = 0; i < request->nr_pids; i++)
		if (kill(request->pids[i], 0) && errno == ESRCH)
			errx(EXIT_FAILURE, "there is no process %d", request->pids[i]);

	put_text(request->group, "name", known ? text_of(known, "name") : trim(request->name));
}

static int try_shield(const struct request *request, bool try_activity)
{
	json_object *next = copy_of(request->record);
	json_object *change = plan_shield(request->before, next, request->group, request->places,
					  try_activity);
	int result;

	record_store_both(next, request->record);
	result = apply_setup(change, 0);
	if (!result && setting_of(request->group, "cgroups"))
		record_cgroups(request->before, next, text_of(request->group, "name"));
	record_store(result ? request->record : next);
	return result;
}

static void apply_shield(struct request *request)
{
	int result;

	request->record = record_load(request->before);
	result = try_shield(request, true);
	/* Only the driver knows which counters the other groups leave. */
	check(result == -ENOSPC ? try_shield(request, false) : result);
}

static void apply_settings(struct request *request)
{
	json_object *change = new_change();

	append(groups_of(change), request->group);
	check(apply_setup(change, 0));
}

static __noreturn void undo_and_exit(const struct request *request, int status)
{
	const char *name = text_of(request->group, "name");
	json_object *former = find_group(groups_of(request->before), name);

	return_threads(request->before, request->places, name);
	if (!former)
		check(apmu_budget_delete(0, name));
	else if (setting_of(request->group, "cgroups"))
		add_line(former, "cgroups", "");
	if (request->changes)
		check(apply_setup(request->before, 0));
	if (request->is_shield)
		record_store(request->record);
	exit(status);
}

static void move_processes(const struct request *request)
{
	for (size_t i = 0; i < request->nr_pids; i++) {
		int result = apmu_budget_move(0, text_of(request->group, "name"), request->pids[i]);

		/* A process that has ended since it was checked needs no budget. */
		if (result && result != -ESRCH) {
			warnx("%s", apmu_error());
			undo_and_exit(request, EXIT_FAILURE);
		}
	}
}

static __noreturn void become_command(const struct request *request)
{
	int error;

	execvp(request->command[0], request->command);
	error = errno;
	warn("cannot run %s", request->command[0]);
	undo_and_exit(request, error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static void carry_out(struct request *request)
{
	if (request->is_shield)
		record_lock();
	request->before = read_setup();
	check_request(request);
	request->places = locate_threads(request->before, request->pids, request->nr_pids);

	/* Moving other processes takes further steps. If we are killed, it is all done again. */
	if (request->nr_pids > !!request->command) {
		keeper_start("exec \"$APMU_KEEPER\" budget \"$@\"", request->words);
		atexit(keeper_dismiss);
	}
	if (request->is_shield)
		apply_shield(request);
	else if (request->changes)
		apply_settings(request);
	move_processes(request);
	keeper_dismiss();
	if (request->command)
		become_command(request);
}

void do_set(int argc, char **argv)
{
	static struct request request;

	parse_request(&request, argc, argv);
	carry_out(&request);
}

void do_run(int argc, char **argv)
{
	static struct request request;

	parse_request_and_command(&request, argc, argv);
	if (!request.command)
		usage_error("give a command after '--'");
	carry_out(&request);
}

void do_shield(int argc, char **argv)
{
	static struct request request = { .is_shield = true };
	json_object *limits;

	parse_request_and_command(&request, argc, argv);
	limits = json_object_object_get(request.group, "limits");
	if (request.name && !strcmp(trim(request.name), DEFAULT_GROUP))
		usage_error("'" DEFAULT_GROUP "' is the group that yields: name another");
	if (json_object_object_length(limits) > !!setting_of(request.group, "L3"))
		usage_error("shield takes no limit but L3; 'apmu budget set' gives the others");
	if (setting_of(request.group, "critical") && !number_of(request.group, "critical"))
		usage_error("a shielded group is critical; 'apmu budget unshield' ends a shield");
	carry_out(&request);
}
