// SPDX-License-Identifier: GPL-2.0-only
/* apmu budget: finds the action and runs it. */
#include <string.h>

#include "budget/actions.h"

static const char usage[] =
"Usage: apmu budget set GROUP [OPTION]... [RESOURCE=VALUE]...\n"
"       apmu budget run GROUP [OPTION]... [RESOURCE=VALUE]... -- COMMAND [ARG]...\n"
"       apmu budget shield GROUP [OPTION]... [L3=MASK] [-- COMMAND [ARG]...]\n"
"       apmu budget unshield GROUP\n"
"       apmu budget [show [GROUP]] [--json]\n"
"       apmu budget clear GROUP | --all\n"
"       apmu budget save [FILE]\n"
"       apmu budget restore FILE\n"
"Limit the memory traffic of groups of tasks and CPUs. The group 'default' has those\n"
"that no other has. A change applies whole or not at all.\n"
"\n"
"  set       create or change a group\n"
"    -p, --pid PIDS    move these processes into it, such as 812,813\n"
"    -C, --cpus CPUS   its CPUs, such as 1-3, or '' for none\n"
"        --cgroup PATH its cgroup, with all below that; may be given several times\n"
"    -m, --mode MODE   strict; reclaim, to use what other groups leave; or yield, to\n"
"                      be limited only while a critical task is runnable\n"
"    -c, --critical N  1 if groups are to yield to its tasks, or 0\n"
"    -e, --enforcer E  interrupt, or on revision c bucket\n"
"    -b, --burst TIME  how much unused budget it may save up, such as 500us, or auto\n"
"        --hush N      1 if it is to fall silent for the jobs of critical groups, or 0\n"
"        --lead TIME   how long before its own jobs the others fall silent, or auto\n"
"        --job-limit TIME  how long they stay silent for one job at most\n"
"        --slack TIME  what one of its jobs may lose to the others before they fall\n"
"                      silent, or none; makes it critical\n"
"        --deadline TIME  a job that takes longer is late, or none; makes it critical\n"
"    ACT=PERCENT       its share of what the memory system sustains\n"
"    MB=, MBR=, MBW=   MiB/s of DRAM traffic, reads or writes\n"
"    L3=MASK           the LLC ways that it may fill, in hexadecimal\n"
"                      A limit is for the group in total; the value 'max' lifts it.\n"
"  run       the same, and then run COMMAND in the group\n"
"  shield    as set or run, and make the group critical, give it LLC ways of its own,\n"
"            and hush all other groups\n"
"  unshield  put back what shield changed\n"
"  show      list the groups, their limits and their throttling\n"
"  clear     delete a group, or lift the limits of 'default'\n"
"  save      write the whole set-up, calibration included, to FILE or the output\n"
"  restore   make the set-up that of FILE, or of the input if FILE is '-'\n"
"\n"
"Examples: apmu budget set bulk --cpus 1-3 ACT=25\n"
"          apmu budget run backup MB=40 -- tar -cf /mnt/home.tar /home\n"
"          apmu budget shield loop --pid 812 --slack 1ms\n";

static int budget_main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(int argc, char **argv);
	} actions[] = {
		{ "set", do_set }, { "run", do_run }, { "shield", do_shield },
		{ "unshield", do_unshield }, { "show", do_show }, { "clear", do_clear },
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
	usage_error("'%s' is none of set, run, shield, unshield, show, clear, save and restore",
		    argv[1]);
}

const struct verb budget_verb = {
	.name = "budget",
	.summary = "limit groups' bandwidth, or shield one from the others",
	.usage = usage,
	.main = budget_main,
};
