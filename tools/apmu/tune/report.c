// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "budget/settings.h"
#include "tune/channels.h"
#include "tune/html.h"
#include "tune/platform.h"
#include "tune/plots.h"
#include "tune/report.h"
#include "tune/searches.h"

#define SHELL_SAFE	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"

static const char * const never_tested[][2] = {
	{ "Channels together",
	  "One stressor ran at a time, the same on each of the other CPUs." },
	{ "The worst stressors",
	  "Each is heavy, but none is proven to be the worst that a program can do." },
	{ "Other inputs and paths",
	  "Only what this command did in these runs was measured." },
	{ "Rare events",
	  "What happens less often than once in this many jobs is likely to be missing." },
	{ "Start and end",
	  "A program's time up to its first sleep, and after its last, is no job." },
	{ "Late releases",
	  "A wait for an interrupt, or for the tick of a coarse timer, is in no response." },
	{ "Work on the jobs' own CPUs",
	  "No stressor ran there, and none made devices interrupt them." },
	{ "Shared locks and data",
	  "The stressors share nothing with the command but the kernel and libraries." },
	{ "Urgent neighbours",
	  "No stressor was a real-time task. One as urgent as the jobs is never hushed." },
	{ "Faults and surroundings",
	  "Failures of the chip or the driver, temperature, and changes of the clock." },
};

static void write_word(const char *word)
{
	if (*word && !word[strspn(word, SHELL_SAFE)]) {
		html("%s", word);
		return;
	}
	html("'");
	for (size_t size; *word; word += size) {
		char *part;

		size = strcspn(word, "'") ?: 1;
		part = strndup(word, size);
		html("%s", *word == '\'' ? "'\\''" : part ?: "");
		free(part);
	}
	html("'");
}

/* As a shell would take it. */
static void write_command(char **command)
{
	html("<code>");
	for (char **word = command; *word; word++) {
		html("%s", word == command ? "" : " ");
		write_word(*word);
	}
	html("</code>");
}

static double sum_of(json_object *rows, const char *key)
{
	double sum = 0;

	for_each_item(row, rows)
		sum += number_of(row, key);
	return sum;
}

static void write_coverage(json_object *result)
{
	double all = 0, tested = 0;

	for (const struct channel *channel = channels; channel->name; channel++) {
		all++;
		tested += channel_is_tested(result, channel);
	}
	html("Channels that were <a href='#untested'>not tested</a>: %.0f of %.0f.",
	     all - tested, all);
}

static void write_verdict(json_object *result)
{
	json_object *worst = object_at(result, "result"), *confirmations = confirmations_of(result);
	double deadline_ms = number_of(result, "deadline_us") / US_PER_MS;
	double worst_ms = number_of(worst, "worst_us") / US_PER_MS;

	if (number_of(result, "reached"))
		html("<p class='verdict'><b>No job missed the deadline of %g ms</b> in fresh runs",
		     deadline_ms);
	else
		html("<p class='verdict missed'><b>The deadline of %g ms was not kept</b> in\n"
		     "fresh runs",
		     deadline_ms);
	html(" with %s. Of %.0f jobs beside the stressors, %.0f were late. ", describe_setup(worst),
	     sum_of(confirmations, "jobs"), sum_of(confirmations, "late"));
	if (number_of(worst, "fell_behind"))
		html("The jobs fell behind beside <code>%s</code>.\n",
		     text_of(worst, "beside"));
	else
		html("The worst response was %.2f ms, or %.1f%% of the deadline, beside\n"
		     "<code>%s</code>.\n",
		     worst_ms, 100 * worst_ms / deadline_ms, text_of(worst, "beside"));
	write_coverage(result);
	html("</p>\n");
	json_object_put(confirmations);
}

static void write_cautions(void)
{
	if (strcasestr(board_name(), "QEMU"))
		html("<p class='caution'><b>These figures come from the QEMU model, not from a\n"
		     "chip.</b> They say nothing certain about a board. Make this report again\n"
		     "on the target.</p>\n");
	else if (!*board_name())
		html("<p class='caution'><b>It is not known whether this is a chip or a\n"
		     "model,</b> as the devicetree does not name the board.</p>\n");
	html("<p class='caution'><b>These are measurements, not bounds.</b> A job that was not\n"
	     "seen may take longer than any here. This page is material for an interference\n"
	     "analysis, such as AMC 20-193 and ISO 26262 ask for. It claims no compliance with\n"
	     "either, and the tool that made it is not qualified.</p>\n");
}

static void write_ms(const char *class, json_object *trial, const char *key)
{
	if (json_object_object_get(trial, key))
		html("<td class='number %s'>%.2f</td>", class, number_of(trial, key) / US_PER_MS);
	else
		html("<td class='number %s'>-</td>", class);
}

/* The three cells under write_response_headings(). */
static void write_responses(json_object *trial)
{
	const char *class = number_of(trial, "on_time") ? "" : "late";

	write_ms("first", trial, "mean_us");
	write_ms(class, trial, "worst_us");
	html("<td class='number %s'>%s of %s%s</td>", class, text_of(trial, "late"),
	     text_of(trial, "jobs"), number_of(trial, "fell_behind") ? ", fell behind" : "");
}

static void write_response_headings(void)
{
	html("<th class='number first'>Mean</th><th class='number'>Worst</th>\n"
	     "<th class='number'>Late</th>");
}

static void write_work_kept(json_object *trial)
{
	html("<td class='number'>%s%s</td>", text_of(trial, "left_percent"),
	     json_object_object_get(trial, "left_percent") ? "%" : "");
}

static void write_results(json_object *result)
{
	const struct channel *channel;

	html("<h2>1. Responses</h2>\n<figure>\n");
	plot_channels(result);
	html("<figcaption>A bar is solid up to the mean response, and pale up to the worst,\n"
	     "which is given. One with “…” is cut off.</figcaption>\n</figure>\n");

	html("<div class='wide'><table id='responses'>\n<thead><tr><th rowspan='2'>Channel</th>\n"
	     "<th class='first' colspan='2'>Alone, ms</th>\n"
	     "<th class='first' colspan='3'>Unprotected, ms</th>\n"
	     "<th class='first' colspan='5'>Protected, ms</th></tr>\n"
	     "<tr><th class='number first'>Mean</th><th class='number'>Worst</th>");
	write_response_headings();
	write_response_headings();
	html("<th class='number'>Most lost</th><th class='number'>Work kept</th></tr></thead>\n");
	for_each_tested_channel(channel, result) {
		json_object *protected = channel_trial(result, channel, "protected");

		html("<tr><th>%s</th>", channel->name);
		write_ms("first", object_at(result, "alone"), "mean_us");
		write_ms("", object_at(result, "alone"), "worst_us");
		write_responses(channel_trial(result, channel, "unprotected"));
		write_responses(protected);
		write_ms("", protected, "worst_lost_us");
		write_work_kept(protected);
		html("</tr>\n");
	}
	html("</table></div>\n<p class='note'>A <i>job</i> runs from a task's release until it\n"
	     "sleeps, and its <i>response</i> is that time, as the driver records it for every\n"
	     "task on the group's CPUs. <i>Unprotected</i> is without this shield, but with\n"
	     "whatever else section 4 shows. <i>Most lost</i> is the longest that one job\n"
	     "waited for the memory system because of others, by the chip's counters. <i>Work\n"
	     "kept</i> is the stressor's speed over the whole run, against its speed\n"
	     "unprotected. Jobs <i>fell behind</i> if many of them are missing, as when a loop\n"
	     "overruns and never sleeps again.</p>\n");
}

static void write_channels(json_object *result)
{
	const struct channel *channel;

	html("<h2>2. Channels, stressors and mitigations</h2>\n"
	     "<p>A stressor is a load of <code>apmu-load</code>. It is aimed at one channel, but\n"
	     "most use others too. The main mitigation is the <i>hush</i>: the driver stops the\n"
	     "other CPUs' tasks until a job ends. With a <i>slack</i>, it lets them run on until\n"
	     "it expects the job to lose that much time to them.</p>\n");
	if (!number_of(object_at(result, "result"), "shield"))
		html("<p class='caution'>The deadline was kept without a shield, so none of\n"
		     "these mitigations is in force.</p>\n");
	html("<div class='wide'><table id='channels'>\n"
	     "<thead><tr><th>Channel</th><th>How it delays a job</th>\n"
	     "<th>Stressor</th><th>Mitigation</th></tr></thead>\n");
	for (channel = channels; channel->name; channel++) {
		html("<tr><th>%s</th><td>%s</td>", channel->name, channel->cause);
		if (channel_is_tested(result, channel))
			html("<td><code>%s</code>: %s</td>", workload_name(channel->kind),
			     channel->stressor);
		else
			html("<td><a href='#untested'>Not tested</a></td>");
		html("<td>%s</td></tr>\n", channel->mitigation);
	}
	html("</table></div>\n");
}

static void write_untested(const struct trials *trials, json_object *result)
{
	html("<h2>3. What was not tested</h2>\n<table id='untested' class='facts'>\n");
	for (const struct channel *channel = channels; channel->name; channel++) {
		if (channel_is_tested(result, channel))
			continue;
		html("<tr><th>%s</th><td>", channel->name);
		if (channel->kind == NO_STRESSOR)
			html("%s", channel->stressor);
		else if (trials->errors[channel->kind])
			html("The stressor <code>%s</code> cannot run on this machine: %s.",
			     workload_name(channel->kind), strerror(trials->errors[channel->kind]));
		else
			html("<code>--beside</code> left out the stressor <code>%s</code>.",
			     workload_name(channel->kind));
		html("</td></tr>\n");
	}
	for (size_t i = 0; i < ARRAY_SIZE(never_tested); i++)
		html("<tr><th>%s</th><td>%s</td></tr>\n", never_tested[i][0], never_tested[i][1]);
	html("</table>\n");
}

/* A value may be a text of several lines, or an object of such values. */
static void write_value(json_object *value)
{
	const char *separator = "";
	json_object_iter member;
	char *text, *rest;

	if (json_object_is_type(value, json_type_object)) {
		json_object_object_foreachC(value, member) {
			html("%s%s=%s", separator, member.key, json_object_get_string(member.val));
			separator = ", ";
		}
		return;
	}
	text = strdup(json_object_get_string(value) ?: "-");
	for (rest = text; rest; separator = ", ")
		html("%s%s", separator, strsep(&rest, "\n"));
	free(text);
}

static void write_facts(json_object *facts)
{
	json_object_iter fact;

	json_object_object_foreachC(facts, fact) {
		html("<tr><th>%s</th><td>", fact.key);
		write_value(fact.val);
		html("</td></tr>\n");
	}
}

/* A column for each group, and a row for each setting that any of them has. */
static void write_groups(json_object *groups)
{
	json_object *settings = json_object_new_object();
	json_object_iter setting;

	html("<div class='wide'><table class='facts'>\n<thead><tr><th>Group</th>");
	for_each_item(group, groups) {
		html("<th>%s</th>", text_of(group, "name"));
		json_object_object_foreachC(group, setting)
			put(settings, setting.key, NULL);
	}
	html("</tr></thead>\n");
	json_object_object_del(settings, "name");
	json_object_object_foreachC(settings, setting) {
		html("<tr><th>%s</th>", setting.key);
		for_each_item(group, groups) {
			html("<td>");
			write_value(json_object_object_get(group, setting.key));
			html("</td>");
		}
		html("</tr>\n");
	}
	html("</table></div>\n");
	json_object_put(settings);
}

static void write_setup(const struct trials *trials)
{
	json_object *setup = read_setup();

	html("<h2>4. Platform and set-up</h2>\n<table id='platform' class='facts'>\n");
	write_facts(describe_platform());
	html("<tr><th>The command's CPUs</th><td>%s</td></tr>\n", list_of(trials->cpus));
	html("<tr><th>The stressors' CPUs</th><td>%s</td></tr>\n", list_of(trials->other_cpus));
	html("<tr><th>Runs in each trial</th><td>%.0f</td></tr>\n</table>\n", (double)trials->runs);

	html("<p>The protected runs had these settings, which <code>apmu budget restore</code>\n"
	     "applies. The manual page apmu-budget(8) explains them.</p>\n");
	put_text(item_at(groups_of(setup), 0), "cpus", resctrl_read(NULL, "cpus_list"));
	write_groups(groups_of(setup));
	json_object_object_del(setup, "groups");
	html("<p>These apply to all groups.</p>\n<table class='facts'>\n");
	write_facts(setup);
	html("</table>\n");
}

static void write_trials(json_object *result)
{
	html("<h2>5. How the set-up was chosen</h2>\n");
	if (number_of(object_at(result, "result"), "shield")) {
		html("<p>First the fewest ways that the jobs need, and then the most slack\n"
		     "that leaves room to the deadline. A confirmation with a late job was\n"
		     "begun again with less slack or more ways, and section 1 has the\n"
		     "last.</p>\n<figure>\n");
		plot_search(result);
		html("<figcaption>The trials that led to the choice.</figcaption>\n</figure>\n");
	}
	html("<p>These are all the trials, in their order. Times are in ms.</p>\n"
	     "<div class='wide'><table id='trials'>\n"
	     "<thead><tr><th>Stage</th><th>Set-up</th><th>Beside</th>");
	write_response_headings();
	html("<th class='number'>Work kept</th></tr></thead>\n");
	for_each_item(trial, json_object_object_get(result, "trials")) {
		html("<tr><td>%s</td><td>%s</td><td>%s</td>", text_of(trial, "stage"),
		     describe_setup(trial), text_of(trial, "beside"));
		write_responses(trial);
		write_work_kept(trial);
		html("</tr>\n");
	}
	html("</table></div>\n");
}

void write_report(FILE *page, const struct trials *trials, json_object *result)
{
	html_begin(page, "Interference report");
	html("<h1>Interference report</h1>\n<p>For ");
	write_command(trials->command);
	html("</p>\n");
	write_verdict(result);
	write_cautions();
	write_results(result);
	write_channels(result);
	write_untested(trials, result);
	write_setup(trials);
	write_trials(result);
	html_end();
}
