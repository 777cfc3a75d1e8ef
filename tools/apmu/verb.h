/* SPDX-License-Identifier: GPL-2.0-only */
/* What every verb uses. A helper that fails says why and exits. */
#ifndef APMU_VERB_H
#define APMU_VERB_H

#include <err.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <libapmu.h>

#define __noreturn		__attribute__((__noreturn__))
#define __printf(a, b)		__attribute__((__format__(printf, a, b)))
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define LLC_LINE_BYTES		16
#define DRAM_LINE_BYTES		64
#define MIB			(1 << 20)
#define NS_PER_US		1000ULL
#define NS_PER_MS		1000000ULL
#define NS_PER_SECOND		1000000000ULL

/**
 * struct verb - one of the command's verbs
 * @name: as it is typed
 * @summary: its line in "apmu --help"
 * @usage: all of "apmu VERB --help"
 * @main: gets the arguments from the verb on, and returns the exit status
 */
struct verb {
	const char *name;
	const char *summary;
	const char *usage;
	int (*main)(int argc, char **argv);
};

extern const struct verb budget_verb;
extern const struct verb calibrate_verb;
extern const struct verb capture_verb;
extern const struct verb events_verb;
extern const struct verb hist_verb;
extern const struct verb info_verb;
extern const struct verb jobs_verb;
extern const struct verb list_verb;
extern const struct verb load_verb;
extern const struct verb metrics_verb;
extern const struct verb profile_verb;
extern const struct verb selftest_verb;
extern const struct verb top_verb;
extern const struct verb trace_verb;
extern const struct verb tune_verb;
extern const struct verb unload_verb;
extern const struct verb watch_verb;

/* Print the running verb's help and succeed. */
__noreturn void show_usage(void);
/* Say what is wrong with the arguments (NULL if that is done), point to the help and exit. */
__noreturn __printf(1, 2) void usage_error(const char *format, ...);

#endif
