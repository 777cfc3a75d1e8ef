// SPDX-License-Identifier: GPL-2.0-only
/* apmu metrics: each group's figures in Prometheus' text format. */
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "budget/settings.h"
#include "chip/masters.h"
#include "common/device.h"
#include "common/escape.h"
#include "common/options.h"
#include "jobs/job_stats.h"

#define MASTERS_NS	(100 * NS_PER_MS)

static const char usage[] =
"Usage: apmu metrics [--output FILE]\n"
"Print each group's traffic, lost time, stalls, budgets, overruns and jobs in Prometheus'\n"
"text format.\n"
"\n"
"  -o, --output FILE  replace FILE in one step, as node_exporter's textfile collector\n"
"                     needs: /var/lib/prometheus/node-exporter/apmu.prom on Debian\n";

static const struct option long_options[] = {
	{ "output", required_argument, NULL, 'o' },
	OPTION_HELP, {}
};

/**
 * struct metric - one family, with a sample for each group that has the figure
 * @name: after "apmu_group_"; one that ends in "_total" is a counter
 * @file: in the group's directory, or NULL
 * @pointer: without a file, where the figure is in the group's JSON
 * @scale: from the driver's unit to the metric's
 * @help: what it is
 */
static const struct metric {
	const char *name, *file, *pointer;
	double scale;
	const char *help;
} metrics[] = {
	{ "read_bytes_total", MONITORS "mbm_read_bytes", NULL, 1, "Read from DRAM." },
	{ "written_bytes_total", MONITORS "mbm_write_bytes", NULL, 1, "Written to DRAM." },
	{ "llc_occupancy_estimate_bytes", MONITORS "llc_occupancy_estimate", NULL, 1,
	  "What the group is thought to have in the last-level cache." },
	{ "stalls_total", "throttle_count", NULL, 1, "How often its tasks were held back." },
	{ "stalled_seconds_total", "throttle_time_us", NULL, 0.000001, "For how long they were." },
	{ "overruns_total", "overrun_count", NULL, 1, "How often it began to exceed a budget." },
	{ "enforced", "budget_enforced", NULL, 1, "1 if it has a budget and that holds." },
	{ "critical", "critical", NULL, 1, "1 if other groups yield to it." },
	{ "hush", "hush", NULL, 1, "1 if it falls silent for the jobs of critical groups." },
	{ "burst_seconds", "burst_us", NULL, 0.000001, "How much budget it may save up." },
	{ "activity_budget_ratio", NULL, "/limits/ACT", 0.01,
	  "Its share of what the memory system sustains." },
	{ "budget_bytes_per_second", NULL, "/limits/MB", MIB, "Its limit on DRAM traffic." },
	{ "read_budget_bytes_per_second", NULL, "/limits/MBR", MIB, "Its limit on DRAM reads." },
	{ "write_budget_bytes_per_second", NULL, "/limits/MBW", MIB,
	  "Its limit on DRAM writes." },
	{ "lost_seconds_total", "lost_time_us", NULL, 0.000001,
	  "How long it has waited for others' memory traffic." },
	{ "late_jobs_total", NULL, "/jobs/late", 1, "Its jobs that were past their deadline." },
	{ "over_slack_jobs_total", NULL, "/jobs/over_slack", 1,
	  "Its jobs that lost more than their slack." },
	{ "job_worst_response_seconds", NULL, "/jobs/worst_response_us", 0.000001,
	  "The longest response of its jobs." },
	{ "job_worst_lost_seconds", NULL, "/jobs/worst_lost_us", 0.000001,
	  "The most that one of its jobs has lost." },
	{ "job_deadline_seconds", NULL, "/jobs/deadline_us", 0.000001, "Their deadline." },
	{ "job_slack_seconds", NULL, "/jobs/slack_us", 0.000001, "Their slack." },
};

/* A label must be UTF-8, so other bytes are spelled out first, as on a terminal. */
static void print_label(const char *name)
{
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (!stream)
		err(EXIT_FAILURE, NULL);
	write_escaped(stream, name, strlen(name));
	fclose(stream);
	for (const char *c = text; *c; c++)
		fprintf(out, "%s%c", strchr("\\\"", *c) ? "\\" : "", *c);
	free(text);
}

/* NULL if the group has no such budget, is not counted, or has just gone. */
static json_object *read_figure(const struct metric *metric, json_object *group)
{
	json_object *figure = NULL;

	if (metric->file)
		return put_count(group, metric->file);
	json_pointer_get(group, metric->pointer, &figure);
	return json_object_is_type(figure, json_type_string) ? NULL : figure;
}

static void add_jobs(json_object *group)
{
	static const char * const terms[] = { "deadline_us", "slack_us" };
	const char *name = text_of(group, "name");
	json_object *jobs = put(group, "jobs", read_job_stats(name));

	put(group, "histograms", read_job_histograms(name));
	for (size_t i = 0; jobs && i < ARRAY_SIZE(terms); i++)
		if (number_of(group, terms[i]))
			put_number(jobs, terms[i], number_of(group, terms[i]));
}

/* Up to the end of the group's label, so that others can follow. */
static void begin_sample(const char *name, const char *suffix, json_object *group)
{
	fprintf(out, "apmu_group_%s%s{group=\"", name, suffix);
	print_label(text_of(group, "name"));
	putc('"', out);
}

static void print_metric(const struct metric *metric, json_object *groups)
{
	fprintf(out, "# HELP apmu_group_%s %s\n", metric->name, metric->help);
	fprintf(out, "# TYPE apmu_group_%s %s\n", metric->name,
		strstr(metric->name, "_total") ? "counter" : "gauge");
	for (size_t i = 0; i < length_of(groups); i++) {
		json_object *group = json_object_array_get_idx(groups, i);
		json_object *figure = read_figure(metric, group);

		if (!figure)
			continue;
		begin_sample(metric->name, "", group);
		fprintf(out, "} %.15g\n", json_object_get_double(figure) * metric->scale);
	}
}

static void print_buckets(const char *name, json_object *group, json_object *bins, double sum_us)
{
	json_object *edges = json_object_object_get(object_at(group, "histograms"), "up_to_us");
	uintmax_t count = 0;

	for (size_t i = 0; i < length_of(bins); i++) {
		count += json_object_get_uint64(item_at(bins, i));
		begin_sample(name, "_bucket", group);
		if (i + 1 < length_of(bins))
			fprintf(out, ",le=\"%g\"} %ju\n",
				json_object_get_double(item_at(edges, i)) / 1e6, count);
		else
			fprintf(out, ",le=\"+Inf\"} %ju\n", count);
	}
	begin_sample(name, "_sum", group);
	fprintf(out, "} %.15g\n", sum_us / 1e6);
	begin_sample(name, "_count", group);
	fprintf(out, "} %ju\n", count);
}

/* @what is "response" or "lost". */
static void print_histogram(const char *what, const char *help, json_object *groups)
{
	char name[32], total[32];

	snprintf(name, sizeof(name), "job_%s_seconds", what);
	snprintf(total, sizeof(total), "total_%s_us", what);
	fprintf(out, "# HELP apmu_group_%s %s\n# TYPE apmu_group_%s histogram\n", name, help, name);
	for_each_item(group, groups) {
		json_object *bins = json_object_object_get(object_at(group, "histograms"), what);

		if (bins)
			print_buckets(name, group, bins,
				      number_of(json_object_object_get(group, "jobs"), total));
	}
}

static void print_timestamp(void)
{
	fprintf(out, "# HELP apmu_metrics_timestamp_seconds When these figures were read.\n"
		     "# TYPE apmu_metrics_timestamp_seconds gauge\n"
		     "apmu_metrics_timestamp_seconds %jd\n", (intmax_t)time(NULL));
}

static void print_enforcement(void)
{
	static const char * const states[] = { "idle", "enforced", "not enforced" };
	const char *now = resctrl_read(NULL, "info/enforcement");

	fputs("# HELP apmu_enforcement 1 for the state that all budgets together are in.\n"
	      "# TYPE apmu_enforcement gauge\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(states); i++)
		fprintf(out, "apmu_enforcement{state=\"%s\"} %d\n", states[i],
			!strncmp(now, states[i], strlen(states[i])));
}

static void print_master_rates(json_object *masters, const char *name, const char *key)
{
	fprintf(out, "# HELP apmu_master_%s_bytes_per_second DRAM traffic, over 100 ms.\n", name);
	fprintf(out, "# TYPE apmu_master_%s_bytes_per_second gauge\n", name);
	for (size_t i = 0; i < length_of(masters); i++) {
		json_object *master = json_object_array_get_idx(masters, i);

		if (!json_object_object_get(master, key))
			continue;
		fprintf(out, "apmu_master_%s_bytes_per_second{master=\"", name);
		print_label(text_of(master, "name"));
		fprintf(out, "\"} %.0f\n", number_of(master, key) * MIB);
	}
}

/* Nothing counts their traffic between two calls, so it is a rate and not a total. */
static void print_masters(void)
{
	static struct masters masters;

	masters_open(&masters);
	if (!length_of(masters.list))
		return;
	masters_update(&masters);
	usleep(MASTERS_NS / NS_PER_US);
	masters_update(&masters);
	print_master_rates(masters.list, "read", "mem_read_mib_s");
	print_master_rates(masters.list, "written", "mem_write_mib_s");
}

static int metrics_main(int argc, char **argv)
{
	const char *path = "-";
	json_object *groups;

	while (next_option(argc, argv, "o:h", long_options) != -1)
		path = optarg;
	expect_no_arguments(argc, argv);

	groups = groups_of(read_setup());
	for_each_item(group, groups)
		if (number_of(group, "critical"))
			add_jobs(group);
	redirect_output(path);
	print_timestamp();
	print_enforcement();
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++)
		print_metric(&metrics[i], groups);
	print_histogram("response", "From each job's release until its end.", groups);
	print_histogram("lost", "What each job has lost to others' memory traffic.", groups);
	print_masters();
	return EXIT_SUCCESS;
}

const struct verb metrics_verb = {
	.name = "metrics",
	.summary = "write the groups' figures for Prometheus",
	.usage = usage,
	.main = metrics_main,
};
