// SPDX-License-Identifier: GPL-2.0-only
/* apmu budget: set, run under, show, clear, save and restore memory-bandwidth budgets. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "budget/saved_file.h"
#include "budget/saved_protect.h"
#include "budget/settings.h"
#include "common/device.h"
#include "common/options.h"

#define MAX_PIDS	1024
/* The driver rounds a budget to hundredths. */
#define ROUNDING	0.00501

static const char usage[] =
"Usage: apmu budget set GROUP [OPTION]... [RESOURCE=VALUE]...\n"
"       apmu budget run GROUP [OPTION]... [RESOURCE=VALUE]... -- COMMAND [ARG]...\n"
"       apmu budget shield GROUP [OPTION]... [-- COMMAND [ARG]...]\n"
"       apmu budget [show [GROUP]] [--json]\n"
"       apmu budget clear GROUP | --all\n"
"       apmu budget save [FILE]\n"
"       apmu budget restore FILE\n"
"Limit the memory traffic of groups of tasks and CPUs. The group 'default' has those\n"
"that no other has. A change applies whole or not at all.\n"
"\n"
"  set       create or change a group\n"
"    -p, --pid PIDS    move these processes into it, such as 812,813\n"
"    -C, --cpus CPUS   its CPUs, such as 1-3\n"
"    -m, --mode MODE   strict; reclaim, to use what other groups leave; or yield, to\n"
"                      be limited only while a critical task is runnable\n"
"    -c, --critical N  1 if groups are to yield to its tasks, or 0\n"
"    -e, --enforcer E  interrupt, or on revision c bucket\n"
"    -b, --burst TIME  how much unused budget it may save up, such as 500us\n"
"    ACT=PERCENT       its share of what the memory system sustains\n"
"    MB=, MBR=, MBW=   MiB/s of DRAM traffic, reads or writes\n"
"    L3=MASK           the LLC ways that it may fill, in hexadecimal\n"
"                      A limit is for the group in total; the value 'max' lifts it.\n"
"  run       the same, and then run COMMAND in the group\n"
"  shield    as set or run, and make the group critical, give it half of the LLC,\n"
"            and have 'default' yield to it with the least budget\n"
"  show      list the groups, their limits and their throttling\n"
"  clear     delete a group, or lift the limits of 'default'\n"
"  save      write the whole set-up, calibration included, to FILE or the output\n"
"  restore   make the set-up that of FILE, or of the input if FILE is '-'\n"
"\n"
"Examples: apmu budget set bulk --cpus 1-3 ACT=25\n"
"          apmu budget run backup MB=40 -- tar -cf /mnt/home.tar /home\n"
"          apmu budget shield loop --pid 812\n";

static const struct column columns[] = {
	{ "name", "GROUP", true },
	{ "cpus", "CPUS", true },
	{ "/limits/ACT", "ACT %", false },
	{ "/limits/MB", "MB MiB/s", false },
	{ "/limits/MBR", "MBR", false },
	{ "/limits/MBW", "MBW", false },
	{ "/limits/L3", "L3", false },
	{ "mode", "MODE", true },
	{ "burst_us", "BURST us", false },
	{ "throttle_count", "STALLS", false },
	{ "throttle_time_us", "STALLED us", false },
	{ "tasks", "TASKS", false },
	{ "critical", "CRITICAL", false },
	{}
};

/**
 * struct request - what "set" or "run" asks for
 * @name: the group's, as typed
 * @group: the settings that were given
 * @others: those of the default group that go with them, or NULL
 * @changes: whether there are any
 * @pids: the processes to move into the group
 * @nr_pids: how many
 */
struct request {
	char *name;
	json_object *group;
	json_object *others;
	bool changes;
	pid_t pids[MAX_PIDS];
	size_t nr_pids;
};

/* The next argument that is no option, or NULL. */
static char *next_argument(int argc, char **argv)
{
	return optind < argc ? argv[optind++] : NULL;
}

/* @second may be NULL. */
static void apply_groups(json_object *first, json_object *second, unsigned int flags)
{
	json_object *change = json_object_new_object();

	append(put(change, "groups", json_object_new_array()), first);
	if (second)
		append(groups_of(change), second);
	check(apply_setup(change, flags));
}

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

static void parse_request(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "pid",      required_argument, NULL, 'p' },
		{ "cpus",     required_argument, NULL, 'C' },
		{ "mode",     required_argument, NULL, 'm' },
		{ "critical", required_argument, NULL, 'c' },
		{ "enforcer", required_argument, NULL, 'e' },
		{ "burst",    required_argument, NULL, 'b' },
		OPTION_HELP, {}
	};
	json_object *group = json_object_new_object(), *limits = json_object_new_object();
	uint64_t cpus = 0;
	char *word;
	int option;

	while ((option = next_option(argc, argv, "p:C:m:c:e:b:h", options)) != -1) {
		if (option == 'p')
			add_pids(request, optarg);
		else if (option == 'C')
			cpus |= parse_cpus("--cpus", optarg);
		else if (option == 'm')
			put_text(group, "mode", optarg);
		else if (option == 'e')
			put_text(group, "enforcer", optarg);
		else if (option == 'c')
			put_number(group, "critical", parse_number("--critical", optarg, 0, 1));
		else
			put_decimal(group, "burst_us",
				    parse_time("--burst", optarg, NS_PER_US) / 1e3, 0);
	}
	if (cpus)
		put_list(group, "cpus", cpus);
	while ((word = next_argument(argc, argv)))
		add_word(request, word, limits);

	request->changes = json_object_object_length(group) || json_object_object_length(limits);
	put(group, "limits", limits);
	request->group = group;
}

static void move_or_undo(const struct request *request, json_object *before, bool is_new)
{
	const char *name = text_of(request->group, "name");

	for (size_t i = 0; i < request->nr_pids; i++) {
		int result = apmu_budget_move(0, name, request->pids[i]);

		/* A process that has ended since it was checked needs no budget. */
		if (!result || result == -ESRCH)
			continue;
		warnx("%s", apmu_error());
		if (is_new)
			check(apmu_budget_delete(0, name));
		if (request->changes)
			check(apply_setup(before, 0));
		exit(EXIT_FAILURE);
	}
}

static void carry_out(struct request *request)
{
	json_object *before = read_setup();
	json_object *known = request->name ? lookup_group(before, request->name) : NULL;

	if (!request->name || (!known && strchr(request->name, '=')))
		usage_error("name a group first, as in 'apmu budget set bulk --cpus 1-3 ACT=25'");
	if (!request->changes && !request->nr_pids)
		usage_error("there is nothing to set; give a limit such as ACT=25");
	if (!request->changes)
		known = existing_group(before, request->name);
	if (!known && !request->nr_pids && !json_object_object_get(request->group, "cpus"))
		usage_error("there is no group '%s' yet; give it members with --cpus or --pid",
			    trim(request->name));
	for (size_t i = 0; i < request->nr_pids; i++)
		if (kill(request->pids[i], 0) && errno == ESRCH)
			errx(EXIT_FAILURE, "there is no process %d", request->pids[i]);

	put_text(request->group, "name", known ? text_of(known, "name") : trim(request->name));
	if (request->changes)
		apply_groups(request->group, request->others, 0);
	move_or_undo(request, before, !known);
}

static void do_set(int argc, char **argv)
{
	static struct request request;

	parse_request(&request, argc, argv);
	carry_out(&request);
}

/* Returns the command after "--", in whose place we join the group, or NULL if there is none. */
static char **parse_request_and_command(struct request *request, int argc, char **argv)
{
	int own = count_own_arguments(argc, argv);

	if (own + 1 < argc)
		request->pids[request->nr_pids++] = getpid();
	parse_request(request, own, argv);
	return own + 1 < argc ? argv + own + 1 : NULL;
}

static __noreturn void become(char **command)
{
	execvp(command[0], command);
	err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s", command[0]);
}

static void do_run(int argc, char **argv)
{
	static struct request request;
	char **command = parse_request_and_command(&request, argc, argv);

	if (!command)
		usage_error("give a command after '--'");
	carry_out(&request);
	become(command);
}

/* With tasks in groups, ACT takes three counters and a doorbell for each CPU, and the PE one. */
static const char *resource_to_yield(json_object *shielded)
{
	bool fits_on_all = 4 * sysconf(_SC_NPROCESSORS_CONF) + 1 <= device_info()->nr_counters;

	return fits_on_all || json_object_object_get(shielded, "cpus") ? "ACT" : "MB";
}

static void do_shield(int argc, char **argv)
{
	static struct request request;
	char **command = parse_request_and_command(&request, argc, argv);
	json_object *limits = json_object_object_get(request.group, "limits");
	json_object *others_limits = json_object_new_object();
	const char *resource;

	if (request.name && !strcmp(trim(request.name), DEFAULT_GROUP))
		usage_error("'" DEFAULT_GROUP "' is the group that yields: name another");
	if (json_object_object_length(limits))
		usage_error("shield chooses the limits itself; 'apmu budget set' changes them");

	request.changes = true;
	request.others = json_object_new_object();
	put_number(request.group, "critical", 1);
	put_text(request.others, "name", DEFAULT_GROUP);
	put_text(request.others, "mode", "yield");
	resource = resource_to_yield(request.group);
	put_decimal(put(request.others, "limits", others_limits), resource,
		    least_budget(DEFAULT_GROUP, resource), 2);
	split_ways(limits, others_limits, __builtin_popcount(all_ways()) / 2);
	carry_out(&request);
	if (command)
		become(command);
}

static void do_show(int argc, char **argv)
{
	bool json = parse_json_option(argc, argv);
	char *name = next_argument(argc, argv);
	json_object *setup;

	expect_no_arguments(argc, argv);
	setup = read_setup_with_usage();
	if (name) {
		json_object *group = json_object_get(existing_group(setup, name));

		append(put(setup, "groups", json_object_new_array()), group);
	}
	if (json) {
		print_json(setup);
	} else {
		print_table(groups_of(setup), columns);
		print_line("Regulator: %s", text_of(setup, "enforcement"));
	}
}

static void do_clear(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		OPTION_HELP, {}
	};
	json_object *group, *lifted = json_object_new_object();
	char top[] = DEFAULT_GROUP;
	bool all = false;

	while (next_option(argc, argv, "ah", options) != -1)
		all = true;
	if (argc - optind != !all)
		usage_error("name one group to clear, or give --all");

	group = existing_group(read_setup(), all ? top : argv[optind]);
	if (strcmp(text_of(group, "name"), DEFAULT_GROUP)) {
		check(apmu_budget_delete(0, text_of(group, "name")));
		return;
	}
	put_text(lifted, "name", DEFAULT_GROUP);
	put_text(lifted, "cache_mode", "shareable");
	put_text(lifted, "mode", "strict");
	put_text(lifted, "enforcer", "interrupt");
	put_number(lifted, "critical", 0);
	lift_other_limits(put(lifted, "limits", json_object_new_object()),
			  json_object_object_get(group, "limits"));
	apply_groups(lifted, NULL, all ? APMU_BUDGET_REPLACE : 0);
}

static const char *file_argument(int argc, char **argv)
{
	static const struct option options[] = { OPTION_HELP, {} };
	const char *path;

	next_option(argc, argv, "h", options);
	path = next_argument(argc, argv);
	expect_no_arguments(argc, argv);
	return path;
}

static void do_save(int argc, char **argv)
{
	const char *path = file_argument(argc, argv);
	json_object *setup;

	setup = read_setup();
	put(setup, "protect", read_protect());
	redirect_output(path ?: "-");
	save_setup(setup, out);
}

static void report_raised(const char *owner, json_object *wanted, json_object *got)
{
	json_object_iter limit;

	if (!wanted)
		return;
	json_object_object_foreachC(wanted, limit) {
		double asked = strtod(json_object_get_string(limit.val), NULL);

		if (strcmp(limit.key, "L3") && asked &&
		    strtod(text_of(got, limit.key), NULL) > asked + ROUNDING)
			warnx("%s: %s=%g cannot hold here, so it is %s, the least that can",
			      owner, limit.key, asked, text_of(got, limit.key));
	}
}

static void report_floors(json_object *wanted)
{
	json_object *got = read_setup();

	report_raised("global_limit", json_object_object_get(wanted, "global_limit"),
		      json_object_object_get(got, "global_limit"));
	for (size_t i = 0; i < length_of(groups_of(wanted)); i++) {
		json_object *group = json_object_array_get_idx(groups_of(wanted), i);
		const char *name = text_of(group, "name");

		report_raised(name, json_object_object_get(group, "limits"),
			      json_object_object_get(find_group(groups_of(got), name), "limits"));
	}
}

static void do_restore(int argc, char **argv)
{
	const char *path = file_argument(argc, argv);
	json_object *setup;

	if (!path)
		usage_error("name the file to restore");
	setup = load_setup(path);
	restore_with_protect(setup);
	report_floors(setup);
}

static int budget_main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(int argc, char **argv);
	} actions[] = {
		{ "set", do_set }, { "run", do_run }, { "shield", do_shield },
		{ "show", do_show }, { "clear", do_clear }, { "save", do_save },
		{ "restore", do_restore },
	};

	if (argc < 2 || argv[1][0] == '-') {
		do_show(argc, argv);
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++) {
		if (!strcasecmp(argv[1], actions[i].name)) {
			argv[1] = argv[0];
			actions[i].run(argc - 1, argv + 1);
			return EXIT_SUCCESS;
		}
	}
	usage_error("'%s' is none of set, run, shield, show, clear, save and restore", argv[1]);
}

const struct verb budget_verb = {
	.name = "budget",
	.summary = "set, run under, show, clear, save and restore bandwidth budgets",
	.usage = usage,
	.main = budget_main,
};
