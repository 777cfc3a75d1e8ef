// SPDX-License-Identifier: GPL-2.0-only
/* The apmu command: finds the verb and runs it. */
#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "common/escape.h"
#include "common/output.h"
#include "verb.h"

#define EXIT_USAGE	2

static const struct verb * const verbs[] = {
	&info_verb,
	&events_verb,
	&list_verb,
	&load_verb,
	&unload_verb,
	&top_verb,
	&jobs_verb,
	&watch_verb,
	&metrics_verb,
	&trace_verb,
	&hist_verb,
	&capture_verb,
	&profile_verb,
	&budget_verb,
	&tune_verb,
	&calibrate_verb,
	&selftest_verb,
};

static const struct verb *verb;

void show_usage(void)
{
	if (verb) {
		fputs(verb->usage, stdout);
	} else {
		puts("Usage: apmu VERB [ARGUMENT]...\n"
		     "Monitor and regulate memory traffic with the APMU.\n");
		for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
			printf("  %-10s %s\n", verbs[i]->name, verbs[i]->summary);
		puts("\n'apmu VERB --help' describes a verb; 'apmu --version' gives the version.");
	}
	flush_output();
	exit(EXIT_SUCCESS);
}

void usage_error(const char *format, ...)
{
	va_list arguments;

	if (format) {
		va_start(arguments, format);
		vwarnx(format, arguments);
		va_end(arguments);
	}
	fprintf(stderr, "Try '%s --help'.\n", program_invocation_short_name);
	exit(EXIT_USAGE);
}

static void choose_verb(const char *name)
{
	static char title[32];

	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (!strcasecmp(name, verbs[i]->name))
			verb = verbs[i];
	if (!verb)
		usage_error("there is no verb '%s'", name);

	/* What err() and getopt_long() start their messages with. */
	snprintf(title, sizeof(title), "apmu %s", verb->name);
	program_invocation_short_name = title;
}

int main(int argc, char **argv)
{
	int status = EXIT_SUCCESS;

	out = stdout;
	escape_messages();
	if (argc < 2)
		usage_error("name a verb");

	if (!strcasecmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		if (argc > 2)
			choose_verb(argv[2]);
		show_usage();
	} else if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		printf("apmu %s\n", apmu_version());
	} else {
		choose_verb(argv[1]);
		argv[1] = program_invocation_short_name;
		status = verb->main(argc - 1, argv + 1);
	}
	finish_output(status);
	return status;
}
