// SPDX-License-Identifier: GPL-2.0-only
/* apmu profile: what can be said of the calls, and what cannot. */
#include <math.h>
#include <stdarg.h>

#include "common/device.h"
#include "profile/profile.h"

/* The longest from a hit to reading the events, if the PE is just answering the driver. */
#define SKID_CYCLES		240
#define SKID_CYCLES_PER_EVENT	55

enum { UNDISTURBED, TRAPPED };

enum trust { TRUST_NOTHING, TRUST_TOTALS, TRUST_ALL };

static const struct column columns[] = {
	{ "event", "EVENT", true },
	{ "total", "TOTAL", false },
	{ "mean", "MEAN", false },
	{ "min", "MIN", false },
	{ "max", "MAX", false },
	{}
};

static const char *value_name(const struct profile *profile, unsigned int i)
{
	return i ? profile->events.names[i - 1].text : "cycles";
}

static uint64_t measured_calls(const struct apmu_profile *state)
{
	return state->groups[UNDISTURBED].calls + state->groups[TRAPPED].calls;
}

static uint64_t missed_calls(const struct apmu_profile *state)
{
	uint64_t open = state->depth > 0;
	uint64_t known = measured_calls(state) + state->nested + state->too_long + open;

	return state->entries > known ? state->entries - known : 0;
}

static uint64_t all_calls(const struct profile *profile)
{
	uint64_t seen = profile->state.entries;

	return profile->status.thread_hits > seen ? profile->status.thread_hits : seen;
}

static unsigned int calls_per_record(const struct profile *profile)
{
	return (APMU_PROFILE_RECORD_FILL + call_size(profile) - 1) / call_size(profile);
}

static uint32_t skid(const struct profile *profile)
{
	return SKID_CYCLES + SKID_CYCLES_PER_EVENT * profile->events.nr + profile->shared_cycles;
}

__printf(2, 3)
static void note(struct json_object *notes, const char *format, ...)
{
	char text[2 * APMU_TEXT_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	append(notes, json_object_new_string(text));
}

static enum trust judge(const struct apmu_profile *state, json_object *notes)
{
	if (state->depth < 0) {
		note(notes, "There were more exits than entries, so no figure is given.");
		return TRUST_NOTHING;
	}
	if (state->region && state->doubts & APMU_PROFILE_GUESSED &&
	    (state->nested || state->doubts & APMU_PROFILE_STRAY)) {
		note(notes, "The two places do not alternate, and came too fast to be ordered.");
		return TRUST_NOTHING;
	}
	if (state->nested && state->doubts & APMU_PROFILE_GUESSED) {
		note(notes, "Recursion was too fast to tell where each outermost call ended.");
		return TRUST_TOTALS;
	}
	return TRUST_ALL;
}

static void note_what_is_left_out(const struct profile *profile, json_object *notes)
{
	const struct apmu_profile *state = &profile->state;

	if (all_calls(profile) > state->entries)
		note(notes, "Made in another thread's turn, and only counted: %ju of the calls.",
		     (uintmax_t)(all_calls(profile) - state->entries));
	if (missed_calls(state))
		note(notes, "Too fast to follow%s, and left out of the figures: %ju of the calls.",
		     profile->status.thread_turns ? " or cut off by the end of a turn" : "",
		     (uintmax_t)missed_calls(state));
	if (state->too_long)
		note(notes, "Longer than %.1f s, and left out of the figures: %u of the calls.",
		     (double)APMU_PROFILE_MAX_CYCLES / device_info()->clock_hz, state->too_long);
	if (state->depth > 0)
		note(notes, "Never ended, and left out with any calls after it: %d of the calls.",
		     state->depth);
	if (state->nested)
		note(notes, "Begun within another, and measured as part of it: %ju of the calls.",
		     (uintmax_t)state->nested);
	if (profile->status.lost_records)
		note(notes, "Too fast to list, and skipped in the numbering: %ju of the calls.",
		     (uintmax_t)profile->status.lost_records * calls_per_record(profile));
	if (profile->milestones.tail_calls)
		note(notes, "It can end by jumping to another function, whose work is left out.");
	if (state->nested && profile->status.thread_turns)
		note(notes,
		     "A thread was joined midway, so an inner call may pass for an outer one.");
	if (profile->spawned)
		note(notes, "The run started other programs, which were not followed.");
	if (!all_calls(profile))
		note(notes, "No call was seen.");
}

static json_object *figures(const struct profile *profile, bool with_trapped, enum trust trust)
{
	const struct apmu_profile_group *groups = profile->state.groups;
	uint64_t calls = with_trapped ? measured_calls(&profile->state) : groups[UNDISTURBED].calls;
	json_object *rows;

	if (!calls || trust == TRUST_NOTHING)
		return NULL;

	rows = json_object_new_array();
	for (unsigned int i = 0; i <= profile->events.nr; i++) {
		struct apmu_profile_figure sum = groups[UNDISTURBED].figures[i];
		const struct apmu_profile_figure *trapped = &groups[TRAPPED].figures[i];
		json_object *row = append(rows, json_object_new_object());

		if (with_trapped) {
			sum.total += trapped->total;
			sum.min = trapped->min < sum.min ? trapped->min : sum.min;
			sum.max = trapped->max > sum.max ? trapped->max : sum.max;
		}
		put_text(row, "event", value_name(profile, i));
		put_number(row, "total", sum.total);
		put_decimal(row, "mean", trust == TRUST_ALL ? (double)sum.total / calls : NAN, 1);
		put(row, "min", trust == TRUST_ALL ? json_object_new_int64(sum.min) : NULL);
		put(row, "max", trust == TRUST_ALL ? json_object_new_int64(sum.max) : NULL);
	}
	return rows;
}

static json_object *summarise(const struct profile *profile, enum trust trust, json_object *notes)
{
	const struct apmu_profile *state = &profile->state;
	json_object *object = json_object_new_object();

	put_text(object, "subject", profile->subject);
	put_text(object, "file", profile->milestones.file);
	put_number(object, "clock_hz", device_info()->clock_hz);
	put_number(object, "skid_cycles", skid(profile));
	put_number(object, "calls", all_calls(profile));
	put_number(object, "measured", measured_calls(state));
	put_number(object, "interrupted", state->groups[TRAPPED].calls);
	put_number(object, "nested", state->nested);
	put_number(object, "missed", missed_calls(state));
	put_number(object, "in_other_turns", all_calls(profile) - state->entries);
	put_number(object, "too_long", state->too_long);
	put_number(object, "unfinished", state->depth > 0 ? state->depth : 0);
	put(object, "all", figures(profile, true, trust));
	put(object, "uninterrupted", trust == TRUST_ALL ? figures(profile, false, trust) : NULL);
	put(object, "notes", notes);
	return object;
}

static void print_summary(const struct profile *profile, json_object *summary)
{
	json_object *all = json_object_object_get(summary, "all");
	json_object *uninterrupted = json_object_object_get(summary, "uninterrupted");
	json_object *notes = json_object_object_get(summary, "notes");

	print_line("%s in %s", profile->subject, profile->milestones.file);
	print_line("calls: %s, measured: %s, interrupted: %s", text_of(summary, "calls"),
		   text_of(summary, "measured"), text_of(summary, "interrupted"));
	if (all) {
		putc('\n', out);
		print_table(all, columns);
	}
	if (uninterrupted && profile->state.groups[TRAPPED].calls) {
		fputs("\nWithout the calls that took an interrupt, fault or system call:\n", out);
		print_table(uninterrupted, columns);
	}

	if (all || json_object_array_length(notes))
		putc('\n', out);
	if (all)
		fprintf(out, "Each end of a call was read up to %u cycles late%s.\n", skid(profile),
			profile->shared_cycles ? ", as other policies were running" : "");
	for (size_t i = 0; i < json_object_array_length(notes); i++)
		fprintf(out, "%s\n", json_object_get_string(json_object_array_get_idx(notes, i)));
}

static void print_call(const struct profile *profile, uint64_t number,
		       const struct apmu_profile_call *call, bool json)
{
	const uint32_t *start = &call->values[1 + profile->events.nr];
	uint64_t time_ns = monotonic_ns(&profile->origin, (uint64_t)start[1] << 32 | start[0]);
	uint64_t duration_ns = ((uint64_t)call->values[0] + call->away) * NS_PER_SECOND /
			       device_info()->clock_hz;
	json_object *object;

	if (!json) {
		fprintf(out, "%ju,%u,%u", (uintmax_t)number, call->traps, call->away);
		for (unsigned int i = 0; i <= profile->events.nr; i++)
			fprintf(out, ",%u", call->values[i]);
		fprintf(out, ",%ju,%ju\n", (uintmax_t)time_ns, (uintmax_t)duration_ns);
		return;
	}

	object = json_object_new_object();
	put_number(object, "call", number);
	put_number(object, "interrupts", call->traps);
	put_number(object, "switched_out", call->away);
	for (unsigned int i = 0; i <= profile->events.nr; i++)
		put_number(object, value_name(profile, i), call->values[i]);
	put_number(object, "time_ns", time_ns);
	put_number(object, "duration_ns", duration_ns);
	print_json(object);
	json_object_put(object);
}

static void list_calls(const struct profile *profile, bool json)
{
	struct apmu_profile_call call;
	struct apmu_record record;

	if (!json) {
		fputs("call,interrupts,switched_out", out);
		for (unsigned int i = 0; i <= profile->events.nr; i++) {
			putc(',', out);
			print_csv_field(value_name(profile, i));
		}
		fputs(",time_ns,duration_ns\n", out);
	}

	if (fseek(profile->calls, 0, SEEK_SET))
		err(EXIT_FAILURE, "cannot keep the calls in a temporary file");
	while (fread(&record, sizeof(record), 1, profile->calls)) {
		uint64_t number = record.sequence * calls_per_record(profile);

		for (uint32_t left = record.size / call_size(profile);
		     left && fread(&call, call_size(profile), 1, profile->calls); left--)
			print_call(profile, ++number, &call, json);
	}
}

bool report_profile(const struct profile *profile, bool json)
{
	json_object *notes = json_object_new_array();
	enum trust trust = judge(&profile->state, notes);
	enum trust needed = profile->calls ? TRUST_ALL : TRUST_TOTALS;

	note_what_is_left_out(profile, notes);
	if (profile->calls) {
		if (trust >= needed)
			list_calls(profile, json);
		for (size_t i = 0; i < json_object_array_length(notes); i++)
			warnx("%s", json_object_get_string(json_object_array_get_idx(notes, i)));
	} else if (json) {
		print_json(summarise(profile, trust, notes));
	} else {
		print_summary(profile, summarise(profile, trust, notes));
	}
	/* Where other programs ran, no call is more likely a mistake than an answer. */
	return trust >= needed &&
	       (measured_calls(&profile->state) || (!all_calls(profile) && !profile->spawned));
}
