// SPDX-License-Identifier: GPL-2.0-only
/* apmu events: what this machine's events mean, which "perf list" cannot say. */
#include <dirent.h>
#include <stdarg.h>
#include <string.h>

#include "common/device.h"
#include "common/options.h"
#include "common/rates.h"

#define TOTAL	"_total"

static const char usage[] =
"Usage: apmu events [--json] [WORD]...\n"
"List the events that this machine can count: their meanings, their units, and lines\n"
"to paste. With WORDs, list only those whose name or meaning has all of them.\n";

struct term {
	const char *name, *meaning, *unit;
};

static const struct term traffic[] = {
	{ "llc_read", "reads from the LLC, which are L1 misses of fetches, loads and stores",
	  NULL },
	{ "llc_write", "writes to the LLC, which are L1 write-backs and atomic operations", NULL },
	{ "mem_read", "reads from DRAM, which are LLC misses", NULL },
	{ "mem_write", "writes to DRAM, charged to the CPU whose miss evicted the line", NULL },
	{}
};

static const struct term measures[] = {
	{ "", "Requests for", "requests" },
	{ "_bytes", "The size of all", "bytes" },
	{ "_unaligned", "Requests at no multiple of 64 bytes, for", "requests" },
	{ "_responses", "Responses to", "responses" },
	{ "_latency", "The sum of the waits for", "cycles" },
	{ "_latency_max", "The longest wait for", "cycles" },
	{}
};

static const struct term core_events[] = {
	{ "lost_time", "Time spent waiting for others' traffic", "ns" },
	{ "l1i_miss", "Misses of the L1 instruction cache", "misses" },
	{ "l1d_miss", "Misses of the L1 data cache", "misses" },
	{ "itlb_miss", "Misses of the instruction TLB", "misses" },
	{ "dtlb_miss", "Misses of the data TLB", "misses" },
	{ "tlb_flush", "Flushes of the TLBs", "flushes" },
	{ "load", "Committed loads", "instructions" },
	{ "store", "Committed stores", "instructions" },
	{ "integer_op", "Committed integer arithmetic", "instructions" },
	{ "fp_op", "Committed floating-point arithmetic", "instructions" },
	{ "branch_or_jump", "Committed branches and jumps", "instructions" },
	{ "call", "Jumps that link ra or t0", "instructions" },
	{ "return", "Indirect jumps that link nothing", "instructions" },
	{ "exception", "Interrupts, faults and system calls", "traps" },
	{ "exception_return", "Returns from a trap", "instructions" },
	{ "mispredict", "Mispredicted branches and jumps", "instructions" },
	{ "branch_exception", "Exceptions of the branch unit", "traps" },
	{ "scoreboard_full", "Waits for room in the scoreboard", "cycles" },
	{ "fetch_empty", "Waits for an instruction to decode", "cycles" },
	{ "issue_stall", "Waits to issue an instruction", "cycles" },
	{ "l1i_request", "Time with a request to the L1 instruction cache", "cycles" },
	{ "l1d_request", "Time with a request to the L1 data cache", "cycles" },
	{ "l1d_eviction", "Evictions from a write-through L1 data cache", "lines" },
	{}
};

static const struct term *find_term(const struct term *term, const char *name)
{
	while (term->name && strcmp(term->name, name))
		term++;
	return term->name ? term : NULL;
}

static __printf(3, 4)
void put_format(struct json_object *row, const char *key, const char *format, ...)
{
	char text[2 * APMU_TEXT_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	put_text(row, key, text);
}

/* An event of a newer driver has no meaning here, but is listed all the same. */
static void put_meaning(json_object *row, const char *name)
{
	const struct term *core = find_term(core_events, name);

	put(row, "meaning", core ? json_object_new_string(core->meaning) : NULL);
	put(row, "unit", core ? json_object_new_string(core->unit) : NULL);
	for (const struct term *kind = traffic; kind->name; kind++) {
		const struct term *measure = strncmp(name, kind->name, strlen(kind->name)) ? NULL :
					     find_term(measures, name + strlen(kind->name));

		if (measure) {
			put_format(row, "meaning", "%s %s", measure->meaning, kind->meaning);
			put_text(row, "unit", measure->unit);
		}
	}
}

static json_object *describe(const char *name)
{
	json_object *row = json_object_new_object();

	put_text(row, "name", name);
	put_meaning(row, name);
	put_format(row, "task", "perf stat -e apmu_cpu/%s/ COMMAND", name);
	/* With -a, perf can mix it with the events of other PMUs. */
	put_format(row, "cpu", "perf stat -a -e apmu/%s,source=0/ COMMAND", name);
	put_format(row, "all", "perf stat -a -e apmu/%s" TOTAL "/ COMMAND", name);
	return row;
}

/* The other files are an event's unit and scale. */
static int is_event(const struct dirent *entry)
{
	return !strchr(entry->d_name, '.');
}

static bool matches(json_object *row, char **words)
{
	for (; *words; words++)
		if (!strcasestr(text_of(row, "name"), trim(*words)) &&
		    !strcasestr(text_of(row, "meaning"), trim(*words)))
			return false;
	return true;
}

static void print_event(json_object *row)
{
	print_line("%s, in %s", text_of(row, "name"), text_of(row, "unit"));
	print_line("    %s.", text_of(row, "meaning"));
	print_line("    A program:  %s", text_of(row, "task"));
	print_line("    CPU 0:      %s", text_of(row, "cpu"));
	print_line("    Everything: %s", text_of(row, "all"));
}

static int events_main(int argc, char **argv)
{
	json_object *rows = json_object_new_array();
	bool json = parse_json_option(argc, argv);
	struct dirent **entries;
	int nr;

	/* This says why, if there is no driver. */
	pmu_attribute("apmu_cpu", "type");
	nr = scandir(PMU_DIRECTORY "apmu_cpu/events", &entries, is_event, alphasort);
	if (nr < 0)
		err(EXIT_FAILURE, "cannot list the events");
	for (int i = 0; i < nr; i++) {
		json_object *row = describe(entries[i]->d_name);

		if (matches(row, argv + optind))
			append(rows, row);
	}
	if (!length_of(rows))
		errx(EXIT_FAILURE, "no event matches; 'apmu events' lists them all");

	if (json)
		print_json(rows);
	for (size_t i = 0; !json && i < length_of(rows); i++)
		print_event(json_object_array_get_idx(rows, i));
	return EXIT_SUCCESS;
}

const struct verb events_verb = {
	.name = "events",
	.summary = "describe the events, with lines to paste",
	.usage = usage,
	.main = events_main,
};
