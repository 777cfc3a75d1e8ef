// SPDX-License-Identifier: GPL-2.0-only
/* apmu watch: alerts when a group passes a threshold. The driver checks, and we sleep. */
#include <math.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "budget/settings.h"
#include "common/device.h"
#include "common/options.h"

static const char usage[] =
"Usage: apmu watch GROUP THRESHOLD... [OPTION]... [-- COMMAND [ARG]...]\n"
"Print a line of JSON, with all groups' counts at that instant, when GROUP passes a\n"
"threshold and when it is back under it. COMMAND is run for each line, with that\n"
"in $APMU_ALERT and 'raised' or 'cleared' in $APMU_STATE.\n"
"\n"
"  -b, --bandwidth LEVEL   MiB/s of DRAM traffic. Or such as 80%: of the group's budget,\n"
"                          and without one of the DRAM reads that the system sustains\n"
"  -l, --latency LEVEL     the mean of its LLC reads, in cycles or such as 400ns\n"
"  -O, --occupancy LEVEL   its share of the LLC in KiB, or such as 80% of its ways\n"
"  -H, --hysteresis N      clear an alert N percent of the level under it (default: 10)\n"
"  -w, --window TIME       average over this long, from 10ms to 1s (default: 100ms)\n"
"  -n, --count N           end after N lines\n"
"  -t, --time TIME         end after this long\n";

static const struct option long_options[] = {
	{ "bandwidth",  required_argument, NULL, 'b' },
	{ "latency",    required_argument, NULL, 'l' },
	{ "occupancy",  required_argument, NULL, 'O' },
	{ "hysteresis", required_argument, NULL, 'H' },
	{ "window",     required_argument, NULL, 'w' },
	{ "count",      required_argument, NULL, 'n' },
	{ "time",       required_argument, NULL, 't' },
	OPTION_HELP, {}
};

/* @one is a unit in the driver's terms. */
static const struct {
	const char *name, *unit;
	double one;
} quantities[APMU_NR_QUANTITIES] = {
	[APMU_QUANTITY_BANDWIDTH] = { "bandwidth", "MiB/s", MIB },
	[APMU_QUANTITY_BUDGET_USE] = { "bandwidth", "percent of budget", 100 },
	[APMU_QUANTITY_LATENCY] = { "latency", "cycles", 1 },
	[APMU_QUANTITY_OCCUPANCY] = { "occupancy", "KiB", 1024 },
};

struct rule {
	int option;
	char *level;
	struct apmu_threshold threshold;
	int fd;
	uint32_t next_sequence;
};

struct watch {
	struct rule rules[APMU_MAX_THRESHOLDS];
	unsigned int nr_rules;
	double hysteresis;
	uint64_t window_ns, count;
	json_object *setup, *group;
	char **command;
	struct run run;
};

static double bandwidth_level(const struct watch *watch, struct rule *rule)
{
	const char *unit;
	double level = parse_amount("--bandwidth", rule->level, &unit);

	rule->threshold.quantity = APMU_QUANTITY_BANDWIDTH;
	if (!*unit || !strcasecmp(unit, "MiB/s"))
		return level * MIB;
	if (strcmp(unit, "%"))
		usage_error("--bandwidth is in MiB/s or %%, not '%s'", unit);
	if (!has_budget(watch->group))
		return level / 100 * sustained_read_bytes(watch->setup);

	rule->threshold.quantity = APMU_QUANTITY_BUDGET_USE;
	return level * 100;
}

static double occupancy_level(const struct watch *watch, struct rule *rule)
{
	uint32_t ways = ways_of(watch->group);
	const char *unit;
	double level = parse_amount("--occupancy", rule->level, &unit);

	rule->threshold.quantity = APMU_QUANTITY_OCCUPANCY;
	if (!*unit || !strcasecmp(unit, "KiB") || !strcasecmp(unit, "K"))
		return level * 1024;
	if (strcmp(unit, "%"))
		usage_error("--occupancy is in KiB or %%, not '%s'", unit);
	return level / 100 * __builtin_popcount(ways) *
	       strtod(resctrl_read(NULL, "info/L3/way_bytes"), NULL);
}

static double latency_level(struct rule *rule)
{
	rule->threshold.quantity = APMU_QUANTITY_LATENCY;
	return parse_cycles("--latency", rule->level, device_info()->clock_hz, UINT16_MAX);
}

static void start_rule(const struct watch *watch, struct rule *rule, int epoll)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = rule };
	double level = rule->option == 'b' ? bandwidth_level(watch, rule) :
		       rule->option == 'O' ? occupancy_level(watch, rule) : latency_level(rule);

	if (level > INT64_MAX / 2)
		usage_error("the level '%s' is too high", rule->level);
	rule->threshold.raise = llround(level);
	rule->threshold.clear = llround(level * (1 - watch->hysteresis / 100));
	rule->threshold.group = number_of(watch->group, "group_id");
	rule->threshold.window_ms = watch->window_ns / NS_PER_MS;
	rule->fd = check(apmu_device_watch(device(), &rule->threshold, sizeof(rule->threshold)));
	if (epoll_ctl(epoll, EPOLL_CTL_ADD, rule->fd, &event))
		err(EXIT_FAILURE, "epoll");
}

static json_object *counts_to_json(const struct apmu_alert *alert)
{
	json_object *rows = json_object_new_array(), *names = read_group_ids();

	for (int id = 0; id < APMU_ALERT_GROUPS; id++) {
		const struct apmu_group_counts *counts = &alert->groups[id];
		json_object *row;

		if (!(alert->present >> id & 1))
			continue;
		row = append(rows, json_object_new_object());
		put(row, "name", json_object_get(json_object_array_get_idx(names, id)));
		put_number(row, "mbm_read_bytes", counts->read_bytes);
		put_number(row, "mbm_write_bytes", counts->written_bytes);
		put_number(row, "llc_occupancy_estimate", counts->occupancy_bytes);
		put_number(row, "throttle_count", counts->stalls);
		put_number(row, "throttle_time_us", counts->stalled_ns / NS_PER_US);
	}
	json_object_put(names);
	return rows;
}

static json_object *alert_to_json(const struct watch *watch, const struct rule *rule,
				  const struct apmu_alert *alert)
{
	const struct apmu_threshold *threshold = &rule->threshold;
	double one = quantities[threshold->quantity].one;
	json_object *line = json_object_new_object();

	put_number(line, "time_ns", alert->time_ns);
	put_text(line, "group", text_of(watch->group, "name"));
	put_text(line, "quantity", quantities[threshold->quantity].name);
	put_text(line, "state", alert->raised ? "raised" : "cleared");
	put_decimal(line, "value", alert->value / one, 2);
	put_decimal(line, "threshold", (alert->raised ? threshold->raise : threshold->clear) / one,
		    2);
	put_text(line, "unit", quantities[threshold->quantity].unit);
	put_number(line, "sequence", alert->sequence);
	put_number(line, "lost", alert->sequence - rule->next_sequence);
	put(line, "groups", counts_to_json(alert));
	return line;
}

/* Its output goes to stderr, so that ours stays JSON. Alerts wait in the driver meanwhile. */
static void run_command(const struct watch *watch, json_object *line)
{
	setenv("APMU_ALERT", json_object_to_json_string(line), true);
	setenv("APMU_STATE", text_of(line, "state"), true);
	waitpid(run_spawn(&watch->run, watch->command, STDIN_FILENO, STDERR_FILENO), NULL, 0);
}

static void report_alert(const struct watch *watch, struct rule *rule)
{
	struct apmu_alert alert;
	ssize_t size = read(rule->fd, &alert, sizeof(alert));
	json_object *line;

	if (size < 0)
		err(EXIT_FAILURE, "cannot read an alert");
	if (!size)
		errx(EXIT_FAILURE, "group '%s' has gone, or is no longer counted",
		     text_of(watch->group, "name"));

	line = alert_to_json(watch, rule, &alert);
	rule->next_sequence = alert.sequence + 1;
	if (number_of(line, "lost"))
		warnx("%s alerts were lost, as they came faster than they were handled",
		      text_of(line, "lost"));
	print_json(line);
	flush_output();
	if (watch->command)
		run_command(watch, line);
	json_object_put(line);
}

static double parse_hysteresis(char *text)
{
	const char *unit;
	double percent = parse_amount("--hysteresis", text, &unit);

	if (percent >= 100 || (*unit && strcmp(unit, "%")))
		usage_error("--hysteresis is a percentage under 100");
	return percent;
}

static void parse_watch(struct watch *watch, int argc, char **argv)
{
	int own = count_own_arguments(argc, argv), option;

	while ((option = next_option(own, argv, "b:l:O:H:w:n:t:h", long_options)) != -1) {
		if (option == 'H')
			watch->hysteresis = parse_hysteresis(optarg);
		else if (option == 'w')
			watch->window_ns = parse_time("--window", optarg, NS_PER_SECOND);
		else if (option == 'n')
			watch->count = parse_number("--count", optarg, 1, UINT32_MAX);
		else if (option == 't')
			watch->run.limit_ns = parse_time("--time", optarg, NS_PER_SECOND);
		else if (watch->nr_rules == ARRAY_SIZE(watch->rules))
			usage_error("give at most %zu thresholds", ARRAY_SIZE(watch->rules));
		else
			watch->rules[watch->nr_rules++] =
				(struct rule){ .option = option, .level = optarg };
	}
	if (own - optind != 1)
		usage_error("name one group, as in 'apmu watch bulk --bandwidth 80%%'");
	if (!watch->nr_rules)
		usage_error("give --bandwidth, --latency or --occupancy");
	if (watch->window_ns < APMU_MIN_WINDOW_MS * NS_PER_MS ||
	    watch->window_ns > APMU_MAX_WINDOW_MS * NS_PER_MS)
		usage_error("--window is from %dms to %dms", APMU_MIN_WINDOW_MS,
			    APMU_MAX_WINDOW_MS);

	watch->command = own + 1 < argc ? argv + own + 1 : NULL;
	watch->setup = read_setup();
	watch->group = existing_group(watch->setup, argv[optind]);
	if (!put_count(watch->group, "group_id"))
		errx(EXIT_FAILURE, "group '%s' has gone", argv[optind]);
}

static int watch_main(int argc, char **argv)
{
	static struct watch watch = {
		.hysteresis = 10,
		.window_ns = 100 * NS_PER_MS,
		.count = UINT64_MAX,
	};
	int epoll = epoll_create1(EPOLL_CLOEXEC);
	struct epoll_event event;

	parse_watch(&watch, argc, argv);
	for (unsigned int i = 0; i < watch.nr_rules; i++)
		start_rule(&watch, &watch.rules[i], epoll);

	run_start(&watch.run);
	while (watch.count && run_wait(&watch.run, epoll, RUN_FOREVER) != RUN_OVER) {
		if (epoll_wait(epoll, &event, 1, 0) != 1)
			continue;
		report_alert(&watch, event.data.ptr);
		watch.count--;
	}
	return EXIT_SUCCESS;
}

const struct verb watch_verb = {
	.name = "watch",
	.summary = "raise an alert when a group passes a threshold",
	.usage = usage,
	.main = watch_main,
};
