/* SPDX-License-Identifier: GPL-2.0-only */
/* What users type. @what names the option in the message that refuses a value. */
#ifndef APMU_OPTIONS_H
#define APMU_OPTIONS_H

#include <getopt.h>

#include "verb.h"

/* CPUs are kept as the bits of a uint64_t. */
#define MAX_CPUS	64

/* The first CPU of @mask from @cpu on, or %MAX_CPUS. */
static inline int next_cpu(uint64_t mask, int cpu)
{
	return cpu < MAX_CPUS && mask >> cpu ? cpu + __builtin_ctzll(mask >> cpu) : MAX_CPUS;
}

#define for_each_cpu(cpu, mask) \
	for (int cpu = next_cpu(mask, 0); cpu < MAX_CPUS; cpu = next_cpu(mask, cpu + 1))

#define OPTION_HELP	{ "help", no_argument, NULL, 'h' }
#define OPTION_JSON	{ "json", no_argument, NULL, 'j' }

struct event_list {
	unsigned int nr;
	struct apmu_event_spec specs[APMU_MAX_EVENTS];
	struct apmu_event_name names[APMU_MAX_EVENTS];
};

/* getopt_long() that deals with 'h' and with mistakes. */
int next_option(int argc, char **argv, const char *letters, const struct option *options);
/* For a verb whose only option is --json. */
bool parse_json_option(int argc, char **argv);
/* How many come before "--". */
int count_own_arguments(int argc, char **argv);
/* The next argument that is no option, or NULL. */
char *next_argument(int argc, char **argv);
/* For a verb with no options and at most one argument, which it returns. */
char *only_argument(int argc, char **argv);
/* Refuses what is left after the options. */
void expect_no_arguments(int argc, char **argv);

/* Cuts the white space off both ends, in place. */
char *trim(char *text);
/* Decimal, or hexadecimal after "0x". */
uint64_t parse_number(const char *what, const char *text, uint64_t min, uint64_t max);
int64_t parse_signed(const char *what, const char *text, int64_t min, int64_t max);
/* Nanoseconds, from such as "1.5ms". A bare number is in units of @bare_ns. */
uint64_t parse_time(const char *what, const char *text, uint64_t bare_ns);
/* The same in whole microseconds. With a word for @zero, such as "none", that and "0" give 0. */
uint64_t parse_microseconds(const char *what, char *text, const char *zero);
/* A number that is not negative. *@unit gets what follows it, without the white space. */
double parse_amount(const char *what, char *text, const char **unit);
/* Cycles, from a bare number, "2500 cycles" or a time. */
uint64_t parse_cycles(const char *what, const char *text, uint64_t clock_hz, uint64_t max);
/* A mask, from such as "0,2-3". */
uint64_t parse_cpus(const char *what, const char *text);
/* The same, but returns false and leaves @mask alone if @text is no such list. */
bool scan_cpus(const char *text, uint64_t *mask);
/* Appends to @list. @pmu is as for apmu_events_parse(). */
void parse_events(struct event_list *list, const char *pmu, const char *text);
/* Refuses two events of one name, and one that is named as any of the @columns, such as "a,b". */
void expect_distinct_names(const struct event_list *list, const char *columns);

#endif
