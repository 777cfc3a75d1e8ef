// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <string.h>

#include "budget/files.h"
#include "common/device.h"
#include "jobs/job_stats.h"

static void add_mean(json_object *stats, const char *mean, const char *total)
{
	if (json_object_object_get(stats, total))
		put_decimal(stats, mean, number_of(stats, total) / number_of(stats, "jobs"), 0);
}

json_object *read_job_stats(const char *group)
{
	const char *text = resctrl_read(group, "job_stats");
	json_object *stats;
	uint64_t number;
	char name[32];
	int length;

	if (!*text)
		return NULL;
	stats = json_object_new_object();
	for (; sscanf(text, "%31s %" SCNu64 "%n", name, &number, &length) == 2; text += length)
		put_number(stats, name, number);
	add_mean(stats, "mean_response_us", "total_response_us");
	add_mean(stats, "mean_lost_us", "total_lost_us");
	return stats;
}

json_object *read_job_histograms(const char *group)
{
	json_object *histograms = json_object_new_object();
	char *text = strdup(resctrl_read(group, "job_histograms")), *rest = text, *line, *word;

	if (!text)
		err(EXIT_FAILURE, NULL);
	while ((line = strsep(&rest, "\n")) && *line) {
		json_object *list = put(histograms, strsep(&line, " "), json_object_new_array());

		while ((word = strsep(&line, " ")))
			append(list, isdigit((unsigned char)*word) ?
			       json_object_new_uint64(strtoull(word, NULL, 10)) :
			       json_object_new_string(word));
	}
	free(text);
	return histograms;
}

void reset_job_stats(const char *group)
{
	check(apmu_budget_write(0, group, "job_stats", "0"));
}
