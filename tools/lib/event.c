// SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
/* perf's event syntax, with the names and terms that the PMU publishes in sysfs. */
#include <ctype.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <linux/apmu_perf.h>

#include "internal.h"

#define PMU_DIRECTORY	"/sys/bus/event_source/devices"
#define MAX_TEXT	4096
#define WORD_CHARACTERS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/**
 * struct event - one event while its terms are added
 * @pmu: the PMU's name
 * @config: perf's three words
 * @typed: the bits that the user's own terms cover
 * @alias: the event's name, if it has one
 * @required: a term that the name leaves to the user
 * @label: the value of the term "name"
 */
struct event {
	const char *pmu;
	uint64_t config[3];
	uint64_t typed[3];
	const char *alias;
	char required[APMU_NAME_SIZE];
	const char *label;
};

/* Where a term's value goes. */
struct format {
	unsigned int word;
	uint64_t bits;
};

static bool is_word(const char *text)
{
	return text[0] && !text[strspn(text, WORD_CHARACTERS)];
}

static void lower(char *text)
{
	for (; *text; text++)
		*text = tolower((unsigned char)*text);
}

static bool read_sysfs(const char *pmu, const char *directory, const char *name,
		       char text[APMU_TEXT_SIZE])
{
	char path[PATH_MAX];
	ssize_t size;

	snprintf(path, sizeof(path), PMU_DIRECTORY "/%s/%s/%s", pmu, directory, name);
	size = libapmu_read_file(path, text, APMU_TEXT_SIZE - 1);
	text[size < 0 ? 0 : size] = 0;
	text[strcspn(text, "\n")] = 0;
	return text[0];
}

/* From such as "5-9", "28" or "24-27,44". Returns 0 for anything else. */
static uint64_t parse_bits(char *ranges)
{
	uint64_t bits = 0;

	while (ranges) {
		unsigned int low, high;
		int got = sscanf(strsep(&ranges, ","), "%u-%u", &low, &high);

		if (got == 1)
			high = low;
		if (got < 1 || low > high || high > 63)
			return 0;
		bits |= UINT64_MAX >> (63 - (high - low)) << low;
	}
	return bits;
}

/* Reads such as "config1:5-9". A word's own name stands for all of it. */
static bool find_format(const char *pmu, const char *term, struct format *format)
{
	static const char * const words[] = { "config", "config1", "config2" };
	char text[APMU_TEXT_SIZE], *ranges = text;

	format->bits = UINT64_MAX;
	if (read_sysfs(pmu, "format", term, text)) {
		term = strsep(&ranges, ":");
		format->bits = parse_bits(ranges);
	}
	for (format->word = 0; format->bits && format->word < 3; format->word++)
		if (!strcmp(term, words[format->word]))
			return true;
	return false;
}

/* The low bits of @value go to the low ones of @bits, and so on. */
static uint64_t spread(uint64_t value, uint64_t bits)
{
	uint64_t result = 0;

	for (; bits; bits &= bits - 1, value >>= 1)
		if (value & 1)
			result |= bits & -bits;
	return result;
}

static int set_term(struct event *event, const char *term, const char *text, bool typed)
{
	struct format format;
	uint64_t value, max;
	char *end;

	if (!find_format(event->pmu, term, &format))
		return libapmu_fail(EINVAL, "%s has no %s '%s'; see 'perf list %s'", event->pmu,
				    text ? "term" : "event", term, event->pmu);

	max = UINT64_MAX >> (64 - __builtin_popcountll(format.bits));
	text = text ?: "1";
	errno = 0;
	value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno || value > max)
		return libapmu_fail(EINVAL, "'%s' takes a number from 0 to %ju, not '%s'", term,
				    (uintmax_t)max, text);

	if (typed) {
		if (event->typed[format.word] & format.bits)
			return libapmu_fail(EINVAL, "'%s' is given twice in one event", term);
		event->typed[format.word] |= format.bits;
	}
	event->config[format.word] |= spread(value, format.bits);
	return 0;
}

static int set_alias(struct event *event, const char *alias, char *terms)
{
	int err = 0;

	if (event->alias)
		return libapmu_fail(EINVAL, "'%s' and '%s' cannot be one event", event->alias,
				    alias);
	event->alias = alias;

	while (terms && !err) {
		char *value = strsep(&terms, ",");
		const char *term = strsep(&value, "=");

		if (value && !strcmp(value, "?"))
			snprintf(event->required, sizeof(event->required), "%s", term);
		else
			err = set_term(event, term, value, false);
	}
	return err;
}

static int add_term(struct event *event, char *value)
{
	char *term = strsep(&value, "=");
	char terms[APMU_TEXT_SIZE];

	if (!is_word(term))
		return libapmu_fail(EINVAL, "'%s' is not the name of an event or a term", term);
	lower(term);

	if (value && !strcmp(term, "name")) {
		if (!is_word(value) || *value == '-')
			return libapmu_fail(EINVAL,
					    "a name has letters, digits, '_' and '-', unlike '%s'",
					    value);
		event->label = value;
		return 0;
	}
	if (!value && read_sysfs(event->pmu, "events", term, terms))
		return set_alias(event, term, terms);
	return set_term(event, term, value, true);
}

static bool is_typed(const struct event *event, const char *term)
{
	struct format format;

	return find_format(event->pmu, term, &format) && event->typed[format.word] & format.bits;
}

static int check_required(struct event *event)
{
	/* Here, unlike in perf, a master can take the place of the source. */
	if (!event->required[0] || is_typed(event, event->required) ||
	    event->config[0] & APMU_PERF_MASTER)
		return 0;
	return libapmu_fail(EINVAL, "'%s' needs a %s: write %s/%s,%s=N/", event->alias,
			    event->required, event->pmu, event->alias, event->required);
}

/* @text is "PMU/TERMS/", "NAME/TERMS/" or "NAME". */
static int parse_event(struct event *event, char *text)
{
	char *head = strsep(&text, "/");
	char *terms = strsep(&text, "/");
	char type[APMU_TEXT_SIZE];
	int err = 0;

	if (terms && !text)
		return libapmu_fail(EINVAL, "'%s/%s' lacks its closing '/'", head, terms);
	if ((text && *text) || strchr(head, ':'))
		return libapmu_fail(EINVAL, "an event takes no modifier, but '%s' follows one",
				    text && *text ? text : strchr(head, ':'));
	if (strchr(head, '='))
		return libapmu_fail(EINVAL, "the term '%s' belongs between slashes: %s/EVENT,%s/",
				    head, event->pmu, head);

	lower(head);
	if (!terms || strcmp(head, event->pmu)) {
		if (terms && is_word(head) && read_sysfs(head, ".", "type", type))
			return libapmu_fail(EINVAL, "only events of %s can be used here, not of %s",
					    event->pmu, head);
		err = add_term(event, head);
		if (terms && !*terms)
			terms = NULL;
	}
	while (terms && !err)
		err = add_term(event, strsep(&terms, ","));
	return err ?: check_required(event);
}

/* Like strsep(), but a comma between slashes belongs to the event. */
static char *next_event(char **list)
{
	char *start = *list, *c;
	bool in_terms = false;

	for (c = start; *c && (*c != ',' || in_terms); c++)
		in_terms ^= *c == '/';
	*list = *c ? c + 1 : NULL;
	*c = 0;
	return start;
}

/* Drops spaces next to punctuation, and the braces of groups: a policy's events are one. */
static void tidy(char *to, const char *from)
{
	bool in_word = false, spaced = false;

	for (; *from; from++) {
		bool is_letter = strchr(WORD_CHARACTERS, *from);

		if (isspace((unsigned char)*from) || *from == '{' || *from == '}') {
			spaced = true;
			continue;
		}
		if (spaced && in_word && is_letter)
			*to++ = ' ';
		*to++ = *from;
		in_word = is_letter;
		spaced = false;
	}
	*to = 0;
}

int apmu_events_parse(const char *pmu, const char *text, struct apmu_event_spec *specs,
		      struct apmu_event_name *names, unsigned int max)
{
	char copy[MAX_TEXT + 1], type[APMU_TEXT_SIZE], *list = copy;
	unsigned int nr;

	pmu = pmu ?: "apmu";
	if (strnlen(text, sizeof(copy)) > MAX_TEXT)
		return libapmu_fail(E2BIG, "a list of events has at most %d characters", MAX_TEXT);
	if (!read_sysfs(pmu, ".", "type", type))
		return libapmu_fail(ENODEV, "there is no PMU '%s' (is the module loaded?)", pmu);

	tidy(copy, text);
	for (nr = 0; list; nr++) {
		struct event event = { .pmu = pmu };
		char *one = next_event(&list);
		int err;

		if (!*one)
			return libapmu_fail(EINVAL, "an event is missing from '%s'", text);
		if (nr == max)
			return libapmu_fail(E2BIG, "'%s' is one event too many", one);
		if (strlen(one) >= sizeof(*names))
			return libapmu_fail(E2BIG, "an event has at most %zu characters",
					    sizeof(*names) - 1);
		if (names) {
			memcpy(names[nr].text, one, strlen(one) + 1);
			lower(names[nr].text);
		}
		err = parse_event(&event, one);
		if (err)
			return err;

		specs[nr] = (struct apmu_event_spec){
			.config = event.config[0],
			.config1 = event.config[1],
			.config2 = event.config[2],
		};
		if (names && event.label)
			snprintf(names[nr].text, sizeof(*names), "%s", event.label);
	}
	return nr;
}
