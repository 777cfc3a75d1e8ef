// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "tune/channels.h"
#include "tune/html.h"
#include "tune/plots.h"
#include "tune/searches.h"

/* In the units of the SVG, which are about pixels. */
#define WIDTH		900.0
#define TOP		52.0
#define BOTTOM		44.0
#define BAR		13.0
#define GAP		10.0
#define VALUE_ROOM	110.0
#define MOST_TICKS	8
/* Longer bars are cut off, or those that matter would be too short to compare. */
#define MOST_DEADLINES	4

/**
 * struct plot - bars of responses, one below the other
 * @left: where they begin
 * @deadline_ms: is marked
 * @most_ms: the end of the scale
 * @height: that of all bars, with their gaps
 * @y: the top of the next bar
 */
struct plot {
	double left, deadline_ms, most_ms, height, y;
};

static double x_of(const struct plot *plot, double ms)
{
	return plot->left + (WIDTH - VALUE_ROOM - plot->left) * fmin(ms / plot->most_ms, 1);
}

static double ms_of(json_object *object, const char *key)
{
	return number_of(object, key) / US_PER_MS;
}

/* Makes room for one more bar. */
static void plan_bar(struct plot *plot, json_object *trial)
{
	double ms = fmax(ms_of(trial, "worst_us"), 1.1 * plot->deadline_ms);

	plot->most_ms = fmax(plot->most_ms, fmin(ms, MOST_DEADLINES * plot->deadline_ms));
	plot->height += BAR;
}

/* 1, 2 or 5 times a power of ten. */
static double tick_for(double range)
{
	double least = range / MOST_TICKS, power = pow(10, floor(log10(least)));

	return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void draw_scale(const struct plot *plot)
{
	double tick = tick_for(plot->most_ms), bottom = TOP + plot->height;

	for (int i = 0; i * tick <= plot->most_ms; i++) {
		double x = x_of(plot, i * tick);

		html("<path class='grid' d='M%.1f %gV%g'/>", x, TOP - GAP / 2, bottom);
		html("<text class='middle' x='%.1f' y='%g'>%g</text>\n", x, bottom + 10, i * tick);
	}
	html("<text class='middle' x='%.1f' y='%g'>Response, ms</text>\n",
	     x_of(plot, plot->most_ms / 2), bottom + 30);
}

static void draw_deadline(const struct plot *plot)
{
	double x = x_of(plot, plot->deadline_ms);

	html("<path class='deadline' d='M%.1f %gV%g'/>", x, TOP - GAP, TOP + plot->height);
	html("<text class='late middle' x='%.1f' y='%g'>Deadline, %g ms</text>\n", x, TOP - 2 * GAP,
	     plot->deadline_ms);
}

static void draw_key(double x, const char *class, const char *label)
{
	html("<rect class='%s' x='%g' y='2' width='20' height='%g'/><text x='%g' y='8'>%s</text>\n",
	     class, x, BAR - 2, x + 26, label);
}

static void begin_plot(struct plot *plot, const char *label)
{
	html("<div class='wide'><svg viewBox='0 0 %g %g' role='img' aria-label='%s'>\n", WIDTH,
	     TOP + plot->height + BOTTOM, label);
	draw_scale(plot);
	draw_deadline(plot);
	plot->y = TOP;
}

static void draw_name(const struct plot *plot, int nr_bars, const char *name)
{
	html("<text class='name' x='%g' y='%g'>%s</text>\n", plot->left - GAP,
	     plot->y + nr_bars * BAR / 2 - 1, name);
}

/* Solid up to the mean, and pale from there to the worst. */
static void draw_bar(struct plot *plot, const char *class, json_object *trial)
{
	double worst_ms = ms_of(trial, "worst_us");
	double mean = x_of(plot, ms_of(trial, "mean_us")), worst = x_of(plot, worst_ms);

	html("<rect class='%s' x='%g' y='%g' width='%.1f' height='%g'/>", class, plot->left,
	     plot->y, mean - plot->left, BAR - 2);
	html("<rect class='%s tail' x='%.1f' y='%g' width='%.1f' height='%g'/>", class, mean,
	     plot->y, worst - mean, BAR - 2);
	html("<text class='value%s' x='%.1f' y='%g'>", number_of(trial, "on_time") ? "" : " late",
	     worst + 5, plot->y + BAR / 2 - 1);
	if (number_of(trial, "fell_behind"))
		html("fell behind");
	else
		html("%s%.2f", worst_ms > plot->most_ms ? "… " : "", worst_ms);
	html("</text>\n");
	plot->y += BAR;
}

void plot_channels(json_object *result)
{
	struct plot plot = { .left = 130, .deadline_ms = ms_of(result, "deadline_us") };
	const struct channel *channel;

	plan_bar(&plot, object_at(result, "alone"));
	plot.height += GAP;
	for_each_tested_channel(channel, result) {
		plan_bar(&plot, channel_trial(result, channel, "unprotected"));
		plan_bar(&plot, channel_trial(result, channel, "protected"));
		plot.height += GAP;
	}

	begin_plot(&plot, "Responses by interference channel");
	draw_key(plot.left, "alone", "Alone");
	draw_key(plot.left + 100, "unprotected", "Unprotected");
	draw_key(plot.left + 240, "protected", "Protected");
	draw_name(&plot, 1, "Alone");
	draw_bar(&plot, "alone", object_at(result, "alone"));
	for_each_tested_channel(channel, result) {
		plot.y += GAP;
		draw_name(&plot, 2, channel->name);
		draw_bar(&plot, "unprotected", channel_trial(result, channel, "unprotected"));
		draw_bar(&plot, "protected", channel_trial(result, channel, "protected"));
	}
	html("</svg></div>\n");
}

/* Of the confirmations, only those that failed belong to the search. */
static bool is_search_step(json_object *trial)
{
	return number_of(trial, "shield") &&
	       (strcmp(text_of(trial, "stage"), "confirm") ||
		!number_of(trial, "on_time"));
}

static void draw_step(struct plot *plot, json_object *trial)
{
	char name[128];

	snprintf(name, sizeof(name), "%s ways, slack %.2f ms, beside %s", text_of(trial, "ways"),
		 ms_of(trial, "slack_us"), text_of(trial, "beside"));
	draw_name(plot, 1, name);
	html("<text class='name' x='%g' y='%g'>%s%%</text>\n", WIDTH - 1, plot->y + BAR / 2 - 1,
	     text_of(trial, "left_percent"));
	draw_bar(plot, "protected", trial);
	plot->y += GAP;
}

void plot_search(json_object *result)
{
	struct plot plot = { .left = 290, .deadline_ms = ms_of(result, "deadline_us") };
	json_object *steps = json_object_new_array();

	for_each_item(trial, json_object_object_get(result, "trials"))
		if (is_search_step(trial))
			plan_bar(&plot, append(steps, json_object_get(trial)));
	plot.height += length_of(steps) * GAP;

	begin_plot(&plot, "Responses in the search");
	html("<text class='name' x='%g' y='%g'>Work kept</text>\n", WIDTH - 1, TOP - 2 * GAP);
	for_each_item(trial, steps)
		draw_step(&plot, trial);
	html("</svg></div>\n");
	json_object_put(steps);
}
