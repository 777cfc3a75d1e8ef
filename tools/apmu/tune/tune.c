// SPDX-License-Identifier: GPL-2.0-only
/* apmu tune: the set-up that leaves others the most while a command meets a target. */
#include <string.h>

#include "budget/saved_file.h"
#include "common/atomic_file.h"
#include "tune/channels.h"
#include "tune/report.h"
#include "tune/searches.h"

#define EXIT_OUT_OF_REACH	3

/* Budgets are about traffic, so --slowdown is tried beside nothing else. */
#define TRAFFIC_STRESSORS	(STRESSOR(WORKLOAD_LLCR) | STRESSOR(WORKLOAD_LLCRW) | \
				 STRESSOR(WORKLOAD_MMR) | STRESSOR(WORKLOAD_MMRW))

static const char usage[] =
"Usage: apmu tune --deadline TIME [OPTION]... [--] COMMAND [ARG]...\n"
"  or:  apmu tune --slowdown PERCENT [OPTION]... [--] COMMAND [ARG]...\n"
"Find the set-up that leaves other programs the most while COMMAND meets a target. COMMAND\n"
"is run about 20 times, without input or output, and must end by itself. The machine is\n"
"left as it was, and the result is written to a file for 'apmu budget restore'. The status\n"
"is 3 if the target is out of reach.\n"
"\n"
"  -d, --deadline TIME     no job may take longer: find a shield's LLC ways and slack\n"
"  -R, --report FILE       with --deadline, write the evidence as a page of HTML\n"
"  -s, --slowdown PERCENT  it may be so much slower than alone: find the ways, budget and\n"
"                          burst. That is for the mean response if COMMAND has jobs, and\n"
"                          else for both elapsed time and CPU time\n"
"  -b, --beside WHAT       'stressors' on every other CPU (default), only some loads of\n"
"                          apmu-load, such as 'MMrw,spawn', or what is 'running'\n"
"  -C, --cpus CPUS         where COMMAND runs (default: the last CPU)\n"
"  -g, --group NAME        the group that those CPUs get (default: tuned)\n"
"  -r, --runs N            runs in each trial (default: 1, or 2 with --slowdown)\n"
"  -o, --output FILE       write the set-up to FILE (default: apmu-tuned.json)\n"
"  -j, --json              print the result as JSON\n";

static const struct option long_options[] = {
	{ "deadline", required_argument, NULL, 'd' },
	{ "report",   required_argument, NULL, 'R' },
	{ "slowdown", required_argument, NULL, 's' },
	{ "beside",   required_argument, NULL, 'b' },
	{ "cpus",     required_argument, NULL, 'C' },
	{ "group",    required_argument, NULL, 'g' },
	{ "runs",     required_argument, NULL, 'r' },
	{ "output",   required_argument, NULL, 'o' },
	OPTION_JSON, OPTION_HELP, {}
};

/* What the user has asked for. Of @deadline_us and @slowdown, one is 0. */
struct request {
	struct trials trials;
	uint64_t deadline_us;
	double slowdown;
	char *beside;
	const char *output, *report;
	bool json;
};

static double parse_slowdown(char *text)
{
	const char *unit;
	double percent = parse_amount("--slowdown", text, &unit);

	if (!percent || (*unit && strcmp(unit, "%")))
		usage_error("--slowdown is a percentage above 0, such as 5");
	return percent;
}

static uint32_t parse_stressors(char *list)
{
	uint32_t stressors = 0;

	for (char *word; (word = strsep(&list, ","));) {
		int kind = workload_find(trim(word));

		if (kind < 0)
			usage_error("--beside takes 'stressors' or 'running', or loads, not '%s'",
				    trim(word));
		stressors |= STRESSOR(kind);
	}
	return stressors;
}

static uint32_t choose_stressors(const struct request *request)
{
	if (!request->beside || !strcasecmp(request->beside, "stressors"))
		return request->deadline_us ? channel_stressors() : TRAFFIC_STRESSORS;
	return strcasecmp(request->beside, "running") ? parse_stressors(request->beside) : 0;
}

static void parse_option(struct request *request, int option, char *text)
{
	struct trials *trials = &request->trials;

	if (option == 'd')
		request->deadline_us = parse_microseconds("--deadline", text, NULL);
	else if (option == 'R')
		request->report = text;
	else if (option == 's')
		request->slowdown = parse_slowdown(text);
	else if (option == 'b')
		request->beside = trim(text);
	else if (option == 'C')
		trials->cpus = parse_cpus("--cpus", text);
	else if (option == 'g')
		trials->group = trim(text);
	else if (option == 'r')
		trials->runs = parse_number("--runs", text, 1, 1000);
	else if (option == 'o')
		request->output = text;
	else
		request->json = true;
}

static void check_request(const struct request *request)
{
	const char *report = request->report;

	if (!request->deadline_us == !request->slowdown)
		usage_error("give a target, such as either --deadline 3ms or --slowdown 5");
	if (!request->trials.command[0])
		usage_error("name a command to time");
	if (!strcmp(request->output, "-") || (report && !strcmp(report, "-")))
		usage_error("--output and --report must be files, as the result is printed too");
	if (report && !strcmp(report, request->output))
		usage_error("--output and --report must be different files");
	if (report && !request->deadline_us)
		usage_error("--report takes --deadline");
	if (report && !request->trials.stressors)
		usage_error("--report takes stressors, so it does not go with '--beside running'");
}

static void parse_request(struct request *request, int argc, char **argv)
{
	struct trials *trials = &request->trials;
	int option;

	while ((option = next_option(argc, argv, "+d:R:s:b:C:g:r:o:jh", long_options)) != -1)
		parse_option(request, option, optarg);
	trials->command = argv + optind;
	trials->stressors = choose_stressors(request);
	trials->by_work = request->deadline_us && trials->stressors;
	trials->runs = trials->runs ?: request->deadline_us ? 1 : 2;
	check_request(request);
	if (!trials->cpus)
		trials->cpus = 1ULL << (63 - __builtin_clzll(online_cpus()));
}

/* A draft that is still empty goes when its process exits. */
static void try_writing(const void *path)
{
	begin_replacement(path);
}

static void print_result(const struct request *request, json_object *result)
{
	if (request->json) {
		print_json(result);
		return;
	}
	(request->deadline_us ? print_shield_search : print_budget_search)(result);
	print_line("Nothing was changed. 'apmu budget restore %s' applies this.", request->output);
	if (request->report)
		print_line("The evidence is in %s.", request->report);
}

static int tune_main(int argc, char **argv)
{
	static struct request request = { .trials.group = "tuned", .output = "apmu-tuned.json" };
	struct trials *trials = &request.trials;
	json_object *result;
	FILE *file;

	parse_request(&request, argc, argv);
	trials_begin(trials);
	/* Now, so that a file that cannot be written does not waste a search. */
	if (request.report)
		in_child(try_writing, request.report);
	file = begin_replacement(request.output);

	result = request.deadline_us ? search_shield(trials, request.deadline_us, request.report) :
				       search_budget(trials, request.slowdown);
	save_setup(read_setup_to_save(), file);
	finish_replacement();
	if (request.report) {
		write_report(begin_replacement(request.report), trials, result);
		finish_replacement();
	}
	print_result(&request, result);
	return number_of(result, "reached") ? EXIT_SUCCESS : EXIT_OUT_OF_REACH;
}

const struct verb tune_verb = {
	.name = "tune",
	.summary = "find the set-up that keeps a command's deadline, or its speed",
	.usage = usage,
	.main = tune_main,
};
