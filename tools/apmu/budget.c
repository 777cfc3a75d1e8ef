// SPDX-License-Identifier: GPL-2.0-only
/* apmu budget: set, show, clear, save and restore memory-bandwidth budgets. */
#include <ctype.h>
#include <string.h>

#include "options.h"
#include "saved.h"
#include "setup.h"

static const char usage[] =
"Usage: apmu budget set GROUP [OPTION]... [RESOURCE=VALUE]...\n"
"       apmu budget [show [GROUP]] [--json]\n"
"       apmu budget clear GROUP | --all\n"
"       apmu budget save [FILE]\n"
"       apmu budget restore FILE\n"
"Limit the memory traffic of groups of CPUs. The group 'default' has the CPUs that\n"
"no other has. A change applies whole or not at all.\n"
"\n"
"  set       create or change a group\n"
"    -C, --cpus CPUS   its CPUs, such as 1-3\n"
"    -m, --mode MODE   strict, or reclaim to use what other groups leave\n"
"    -b, --burst TIME  how much unused budget it may save up, such as 500us\n"
"    ACT=PERCENT       its share of what the memory system sustains\n"
"    MB=, MBR=, MBW=   MiB/s of DRAM traffic, reads or writes\n"
"    L3=MASK           the LLC ways that it may fill, in hexadecimal\n"
"                      A limit is for the CPUs in total; the value 'max' lifts it.\n"
"  show      list the groups, their limits and their throttling\n"
"  clear     delete a group, or lift the limits of 'default'\n"
"  save      write the whole set-up, calibration included, to FILE or the output\n"
"  restore   make the set-up that of FILE, or of the input if FILE is '-'\n"
"\n"
"Example: apmu budget set bulk --cpus 1-3 ACT=25\n";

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
	{}
};

/* Returns the driver's spelling of a group's name, or NULL. */
static const char *lookup(const char *name)
{
	json_object *names = resctrl_groups();

	if (resctrl_has_group(name))
		return name;
	for (size_t i = 0; i < length_of(names); i++) {
		const char *known = json_object_get_string(json_object_array_get_idx(names, i));

		if (!strcasecmp(known, name))
			return known;
	}
	return NULL;
}

static const char *existing_group(char *typed)
{
	const char *name = lookup(trim(typed));

	if (!name)
		errx(EXIT_FAILURE, "there is no group '%s'; see 'apmu budget show'", trim(typed));
	return name;
}

/* The next argument that is no option, or NULL. */
static char *next_argument(int argc, char **argv)
{
	return optind < argc ? argv[optind++] : NULL;
}

static void apply_group(json_object *group, bool prune)
{
	json_object *change = json_object_new_object();

	append(put(change, "groups", json_object_new_array()), group);
	apply_setup(change, prune);
}

static void add_limit(json_object *limits, char *text)
{
	char *resource = trim(strsep(&text, "="));

	if (!text)
		usage_error("'%s' is not of the form RESOURCE=VALUE, such as ACT=25", resource);
	for (char *c = resource; *c; c++)
		*c = toupper((unsigned char)*c);
	if (json_object_object_get(limits, resource))
		usage_error("%s is given twice", resource);
	put_text(limits, resource, trim(text));
}

static void do_set(int argc, char **argv)
{
	static const struct option options[] = {
		{ "cpus",  required_argument, NULL, 'C' },
		{ "mode",  required_argument, NULL, 'm' },
		{ "burst", required_argument, NULL, 'b' },
		OPTION_HELP, {}
	};
	json_object *group = json_object_new_object(), *limits = json_object_new_object();
	char *name, *limit;
	const char *known;
	uint64_t cpus = 0;
	int option;

	while ((option = next_option(argc, argv, "C:m:b:h", options)) != -1) {
		if (option == 'C')
			cpus |= parse_cpus("--cpus", optarg);
		else if (option == 'm')
			put_text(group, "mode", optarg);
		else
			put_decimal(group, "burst_us",
				    parse_time("--burst", optarg, NS_PER_US) / 1e3, 0);
	}
	if (cpus)
		put_list(group, "cpus", cpus);
	name = next_argument(argc, argv);
	if (!name || strchr(name, '='))
		usage_error("name a group first, as in 'apmu budget set bulk --cpus 1-3 ACT=25'");
	name = trim(name);
	while ((limit = next_argument(argc, argv)))
		add_limit(limits, limit);
	if (!json_object_object_length(group) && !json_object_object_length(limits))
		usage_error("there is nothing to set; give a limit such as ACT=25");

	resctrl_lock();
	known = lookup(name);
	if (!known && !cpus)
		usage_error("there is no group '%s' yet; give its CPUs with --cpus", name);
	put_text(group, "name", known ?: name);
	put(group, "limits", limits);
	apply_group(group, false);
}

static void do_show(int argc, char **argv)
{
	bool json = parse_json_option(argc, argv);
	char *name = next_argument(argc, argv);
	json_object *setup, *groups;

	expect_no_arguments(argc, argv);
	setup = read_setup();
	groups = read_groups_with_usage();
	if (name) {
		json_object *group = find_group(groups, existing_group(name));

		groups = json_object_new_array();
		append(groups, group);
	}
	put(setup, "groups", groups);
	put_text(setup, "enforcement", resctrl_read("info", "enforcement"));
	if (json) {
		print_json(setup);
	} else {
		print_table(groups, columns);
		print_line("Regulator: %s", text_of(setup, "enforcement"));
	}
}

static void do_clear(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		OPTION_HELP, {}
	};
	json_object *group = json_object_new_object();
	const char *name = DEFAULT_GROUP;
	bool all = false;

	while (next_option(argc, argv, "ah", options) != -1)
		all = true;
	if (argc - optind != !all)
		usage_error("name one group to clear, or give --all");
	resctrl_lock();
	if (!all)
		name = existing_group(argv[optind]);

	if (!strcmp(name, DEFAULT_GROUP)) {
		put_text(group, "name", name);
		lift_other_limits(put(group, "limits", json_object_new_object()), true);
		apply_group(group, all);
	} else if (!resctrl_write(DEFAULT_GROUP, "delete_group", name)) {
		errx(EXIT_FAILURE, "%s", resctrl_error());
	}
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

	resctrl_lock();
	setup = read_setup();
	save_setup(setup, path ?: "-");
}

static void do_restore(int argc, char **argv)
{
	const char *path = file_argument(argc, argv);

	if (!path)
		usage_error("name the file to restore");
	apply_setup(load_setup(path), true);
}

static int budget_main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(int argc, char **argv);
	} actions[] = {
		{ "set", do_set }, { "show", do_show }, { "clear", do_clear },
		{ "save", do_save }, { "restore", do_restore },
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
	usage_error("'%s' is none of set, show, clear, save and restore", argv[1]);
}

const struct verb budget_verb = {
	.name = "budget",
	.summary = "set, show, clear, save and restore bandwidth budgets",
	.usage = usage,
	.main = budget_main,
};
