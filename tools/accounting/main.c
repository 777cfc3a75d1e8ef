// SPDX-License-Identifier: GPL-2.0-only
/* Runs one test for a range of seeds, and prints each expectation that is not met. */
#include <err.h>

#include "accounting.h"

static unsigned long seed, checks, failures;
static char description[200];

void describe(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(description, sizeof(description), format, arguments);
	va_end(arguments);
}

void expect_at_most(const char *what, s64 value, s64 most)
{
	checks++;
	if (value <= most)
		return;

	failures++;
	printf("seed %lu, %s: %s: %lld, not at most %lld\n", seed, description, what, value, most);
}

static unsigned long parse_seed(const char *text)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (end == text || *end || !value || value > INT32_MAX)
		errx(2, "'%s' is no seed: give a number from 1 to %d", text, INT32_MAX);
	return value;
}

int main(int argc, char **argv)
{
	unsigned long last;
	void (*test)(void);

	if (argc == 4 && !strcmp(argv[1], "waits"))
		test = test_waits;
	else if (argc == 4 && !strcmp(argv[1], "hushes"))
		test = test_hushes;
	else if (argc == 6 && !strcmp(argv[1], "regulator"))
		test = test_regulator;
	else
		errx(2, "usage: tools/accounting/run waits|hushes|regulator FIRST-SEED LAST-SEED");

	seed = parse_seed(argv[2]);
	last = parse_seed(argv[3]);
	if (last < seed)
		errx(2, "the last seed is before the first");
	if (test == test_regulator)
		load_regulator(argv[4], argv[5]);
	for (; seed <= last; seed++) {
		srandom(seed);
		test();
	}

	printf("%lu checks, %lu failed\n", checks, failures);
	return !!failures;
}
