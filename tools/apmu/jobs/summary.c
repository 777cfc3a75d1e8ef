// SPDX-License-Identifier: GPL-2.0-only
#include "common/run_loop.h"
#include "jobs/job_stats.h"
#include "jobs/summary.h"

static const struct column columns[] = {
	{ "name", "GROUP", true },
	{ "jobs", "JOBS", false },
	{ "late", "LATE", false },
	{ "deadline_us", "DEADLINE us", false },
	{ "mean_response_us", "MEAN", false },
	{ "worst_response_us", "WORST", false },
	{ "over_slack", "OVER SLACK", false },
	{ "slack_us", "SLACK us", false },
	{ "mean_lost_us", "MEAN LOST", false },
	{ "worst_lost_us", "WORST LOST", false },
	{}
};

static void put_term(json_object *row, json_object *group, const char *key)
{
	put(row, key, number_of(group, key) ? json_object_new_uint64(number_of(group, key)) : NULL);
}

void print_summary(json_object *groups, bool json)
{
	json_object *summary = json_object_new_object(), *rows;

	put_text(summary, "type", "summary");
	put_number(summary, "time_ns", now_ns());
	rows = put(summary, "groups", json_object_new_array());
	for_each_item(group, groups) {
		const char *name = text_of(group, "name");
		json_object *row = append(rows, read_job_stats(name) ?: json_object_new_object());

		put_text(row, "name", name);
		put_term(row, group, "deadline_us");
		put_term(row, group, "slack_us");
	}

	if (json) {
		print_json(summary);
	} else {
		print_table(rows, columns);
		putc('\n', out);
	}
	json_object_put(summary);
}
