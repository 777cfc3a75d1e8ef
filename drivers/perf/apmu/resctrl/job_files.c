// SPDX-License-Identifier: GPL-2.0-only
/* The table of files: a control group's files about its jobs, and about the time that it loses. */
#include <linux/math64.h>

#include "internal.h"

enum { LEAD, JOB_LIMIT, SLACK, DEADLINE };

static const struct job_term {
	const char *name;
	size_t offset;
	struct apmu_range range;
} job_terms[] = {
	[LEAD] = { "lead_us", offsetof(struct apmu_group, lead_us), { 1, 0, APMU_MAX_LEAD_US } },
	[JOB_LIMIT] = { "job_limit_us", offsetof(struct apmu_group, job_limit_us),
			{ 1, APMU_MIN_JOB_LIMIT_US, APMU_MAX_JOB_LIMIT_US } },
	[SLACK] = { "slack_us", offsetof(struct apmu_group, slack_us),
		    { 1, 0, APMU_MAX_SLACK_US } },
	[DEADLINE] = { "deadline_us", offsetof(struct apmu_group, deadline_us),
		       { 1, 0, APMU_MAX_DEADLINE_US } },
};

static void term_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	const void *group = &access->setup->groups[access->id];

	seq_buf_printf(out, "%u\n", *(const u32 *)(group + job_terms[access->arg].offset));
}

static int term_edit(struct apmu_resctrl_access *access, char *text)
{
	const struct job_term *term = &job_terms[access->arg];
	void *group = &access->staged->groups[access->id];

	return apmu_decimal_parse(text, term->name, &term->range, group + term->offset,
				  access->why);
}

static u64 cycles_to_us(struct apmu_resctrl_access *access, u64 cycles)
{
	return mul_u64_u32_div(cycles, USEC_PER_SEC, access->apmu->clock_hz);
}

static void print_times(struct apmu_resctrl_access *access, struct seq_buf *out, const char *name,
			const struct apmu_job_times *times)
{
	seq_buf_printf(out, "worst_%s_us %llu\ntotal_%s_us %llu\n", name,
		       cycles_to_us(access, times->worst), name,
		       cycles_to_us(access, times->total));
}

static void stats_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	struct apmu_job_stats stats;

	apmu_budgets_job_stats(access->apmu, access->id, &stats);
	seq_buf_printf(out, "jobs %llu\nlate %llu\nover_slack %llu\n", stats.jobs, stats.late,
		       stats.over_slack);
	seq_buf_printf(out, "foreseen %llu\ntoo_long %llu\nunrecorded %llu\n", stats.foreseen,
		       stats.too_long, stats.unrecorded);
	print_times(access, out, "response", &stats.response);
	if (stats.counts_lost)
		print_times(access, out, "lost", &stats.lost);
	seq_buf_printf(out, "lead_us %llu\n", cycles_to_us(access, stats.lead));
}

static int stats_reset(struct apmu_resctrl_access *access, char *text)
{
	if (strcmp(text, "0"))
		return apmu_refuse(access->why, -EINVAL, "Write 0 to count jobs afresh.");

	apmu_budgets_reset_job_stats(access->apmu, access->id);
	return 0;
}

static void print_bins(struct seq_buf *out, const char *name, const struct apmu_job_times *times)
{
	seq_buf_printf(out, "%s", name);
	for (int bin = 0; bin < APMU_NR_JOB_BINS; bin++)
		seq_buf_printf(out, " %llu", times->bins[bin]);
	seq_buf_printf(out, "\n");
}

static void histograms_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	struct apmu_job_stats stats;

	apmu_budgets_job_stats(access->apmu, access->id, &stats);
	seq_buf_printf(out, "up_to_us");
	for (int bin = 0; bin < APMU_NR_JOB_BINS - 1; bin++)
		seq_buf_printf(out, " %u", apmu_job_bin_us(bin));
	seq_buf_printf(out, " max\n");
	print_bins(out, "response", &stats.response);
	if (stats.counts_lost)
		print_bins(out, "lost", &stats.lost);
}

static void lost_time_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	u64 cycles;

	if (apmu_budgets_lost_time(access->apmu, access->id, &cycles))
		seq_buf_printf(out, "%llu\n", cycles_to_us(access, cycles));
	else
		seq_buf_printf(out, "Unavailable\n");
}

#define OF_CRITICAL	(APMU_FILE_SYSFS_ONLY | APMU_FILE_NOT_AT_TOP)
#define SETTING		(OF_CRITICAL | APMU_FILE_SAVED)

const struct apmu_resctrl_file apmu_resctrl_job_files[] = {
	{ "lead_us", term_show, term_edit, .arg = LEAD, .flags = SETTING },
	{ "job_limit_us", term_show, term_edit, .arg = JOB_LIMIT, .flags = SETTING },
	{ "slack_us", term_show, term_edit, .arg = SLACK, .flags = SETTING },
	{ "deadline_us", term_show, term_edit, .arg = DEADLINE, .flags = SETTING },
	{ "job_stats", stats_show, stats_reset,
	  .flags = OF_CRITICAL | APMU_FILE_DIRECT | APMU_FILE_OF_JOBS },
	{ "job_histograms", histograms_show, .flags = OF_CRITICAL },
	{ "lost_time_us", lost_time_show, .flags = APMU_FILE_SYSFS_ONLY | APMU_FILE_NEWER },
	{}
};
