// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#include "common/options.h"

#define SPACES		" \t\r\n"
#define MAX_SECONDS	1e9

int next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	int option = getopt_long(argc, argv, letters, options, NULL);

	if (option == 'h')
		show_usage();
	if (option == '?')
		usage_error(NULL);
	return option;
}

bool parse_json_option(int argc, char **argv)
{
	static const struct option options[] = { OPTION_JSON, OPTION_HELP, {} };
	bool json = false;

	while (next_option(argc, argv, "jh", options) != -1)
		json = true;
	return json;
}

int count_own_arguments(int argc, char **argv)
{
	int own = 1;

	while (own < argc && strcmp(argv[own], "--"))
		own++;
	return own;
}

char *next_argument(int argc, char **argv)
{
	return optind < argc ? argv[optind++] : NULL;
}

char *only_argument(int argc, char **argv)
{
	static const struct option options[] = { OPTION_HELP, {} };
	char *argument;

	next_option(argc, argv, "h", options);
	argument = next_argument(argc, argv);
	expect_no_arguments(argc, argv);
	return argument;
}

void expect_no_arguments(int argc, char **argv)
{
	if (optind < argc)
		usage_error("unexpected argument '%s'", argv[optind]);
}

char *trim(char *text)
{
	size_t length;

	text += strspn(text, SPACES);
	for (length = strlen(text); length && strchr(SPACES, text[length - 1]); length--)
		;
	text[length] = 0;
	return text;
}

/* Reads a number and the white space around it. Returns what follows, or NULL. */
static const char *scan_number(const char *text, uint64_t *value)
{
	char *end;

	text += strspn(text, SPACES);
	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return isdigit((unsigned char)*text) && !errno ? end + strspn(end, SPACES) : NULL;
}

uint64_t parse_number(const char *what, const char *text, uint64_t min, uint64_t max)
{
	uint64_t value;
	const char *rest = scan_number(text, &value);

	if (!rest || *rest || value < min || value > max)
		usage_error("%s takes a whole number from %ju to %ju, not '%s'", what,
			    (uintmax_t)min, (uintmax_t)max, text);
	return value;
}

int64_t parse_signed(const char *what, const char *text, int64_t min, int64_t max)
{
	const char *sign = text + strspn(text, SPACES);
	uint64_t size;
	const char *rest = scan_number(sign + (*sign == '-' || *sign == '+'), &size);
	__int128 value = *sign == '-' ? -(__int128)size : size;

	if (!rest || *rest || value < min || value > max)
		usage_error("%s takes a whole number from %jd to %jd, not '%s'", what,
			    (intmax_t)min, (intmax_t)max, text);
	return value;
}

double parse_amount(const char *what, char *text, const char **unit)
{
	char *end;
	double value = strtod(trim(text), &end);

	if (end == trim(text) || !isfinite(value) || value < 0 || *end == ',')
		usage_error("%s takes a number such as 2.5, not '%s'", what, text);
	*unit = trim(end);
	return value;
}

/* @cycle_ns is 0 where cycles make no sense. */
static double scan_time(const char *what, const char *text, double bare_ns, double cycle_ns)
{
	const struct {
		const char *name;
		double ns;
	} units[] = {
		{ "", bare_ns }, { "cycles", cycle_ns }, { "ns", 1 }, { "us", 1e3 }, { "µs", 1e3 },
		{ "ms", 1e6 }, { "s", 1e9 }, { "sec", 1e9 }, { "min", 60e9 }, { "h", 3600e9 },
	};
	char number[32], unit[16] = "", *end, extra;
	int got = sscanf(text, " %31[0-9.] %15s %c", number, unit, &extra);
	double value = got == 1 || got == 2 ? strtod(number, &end) : 0;

	for (size_t i = 0; value > 0 && !*end && i < ARRAY_SIZE(units); i++) {
		if (!units[i].ns || strcasecmp(unit, units[i].name))
			continue;
		value *= units[i].ns;
		if (value < 1 || value > MAX_SECONDS * NS_PER_SECOND)
			usage_error("%s '%s' is too %s", what, text, value < 1 ? "short" : "long");
		return value;
	}
	usage_error("%s takes a time above 0, such as %s500us, 20ms or 1.5s, not '%s'", what,
		    cycle_ns ? "2500cycles, " : "", text);
}

uint64_t parse_time(const char *what, const char *text, uint64_t bare_ns)
{
	return llround(scan_time(what, text, bare_ns, 0));
}

uint64_t parse_microseconds(const char *what, char *text, const char *zero)
{
	const char *word = trim(text);
	uint64_t ns;

	/* Such as "0ms" too. */
	if (zero && (!strcasecmp(word, zero) || (*word == '0' && !strpbrk(word, "123456789"))))
		return 0;
	ns = parse_time(what, word, NS_PER_US);
	if (ns < NS_PER_US)
		usage_error("%s '%s' is below a microsecond", what, word);
	return (ns + NS_PER_US / 2) / NS_PER_US;
}

uint64_t parse_cycles(const char *what, const char *text, uint64_t clock_hz, uint64_t max)
{
	double cycle_ns = (double)NS_PER_SECOND / clock_hz;
	double cycles = round(scan_time(what, text, cycle_ns, cycle_ns) / cycle_ns);

	if (cycles < 1 || cycles > max)
		usage_error("%s takes from 1 to %ju cycles, not %.0f", what, (uintmax_t)max,
			    cycles);
	return cycles;
}

bool scan_cpus(const char *text, uint64_t *mask)
{
	const char *rest = text;
	uint64_t cpus = 0, first, last;

	do {
		rest = scan_number(rest, &first);
		last = first;
		if (rest && *rest == '-')
			rest = scan_number(rest + 1, &last);
		if (!rest || (*rest && *rest != ',') || first > last || last >= MAX_CPUS)
			return false;
		cpus |= (2ULL << last) - (1ULL << first);
	} while (*rest++ && rest[strspn(rest, SPACES)]);
	*mask = cpus;
	return true;
}

uint64_t parse_cpus(const char *what, const char *text)
{
	uint64_t mask;

	if (!scan_cpus(text, &mask))
		usage_error("%s takes a list of CPUs such as 0,2-3, not '%s'", what, text);
	return mask;
}

void parse_events(struct event_list *list, const char *pmu, const char *text)
{
	int nr = apmu_events_parse(pmu, text, list->specs + list->nr, list->names + list->nr,
				   APMU_MAX_EVENTS - list->nr);

	if (nr == -ENODEV)
		errx(EXIT_FAILURE, "%s", apmu_error());
	if (nr < 0)
		usage_error("%s", apmu_error());
	list->nr += nr;
}

void expect_distinct_names(const struct event_list *list, const char *columns)
{
	for (unsigned int i = 0; i < list->nr; i++) {
		const char *name = list->names[i].text;

		for (unsigned int j = 0; j < i; j++)
			if (!strcasecmp(name, list->names[j].text))
				usage_error("two events are called '%s'; give one the term name=",
					    name);
		for (const char *column = columns; *column; column += *column == ',') {
			size_t size = strcspn(column, ",");

			if (size == strlen(name) && !strncasecmp(column, name, size))
				usage_error("the output has its own '%s'; choose another name=",
					    name);
			column += size;
		}
	}
}
