// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <string.h>

#include <linux/apmu_perf.h>

#include "budget/settings.h"
#include "common/device.h"
#include "common/options.h"
#include "common/run_loop.h"

const char * const calibration_keys[] = {
	[LLC_READ] = "weight_llc_read",
	[LLC_WRITE] = "weight_llc_write",
	[MEM_READ] = "weight_mem_read",
	[MEM_WRITE] = "weight_mem_write",
	[SUSTAINABLE_RATE] = "sustainable_rate",
	[HIT_CYCLES] = "llc_hit_cycles",
	[MISS_CYCLES] = "llc_miss_cycles",
	NULL
};

static bool is_calibration(const char *path)
{
	for (const char * const *key = calibration_keys; *key; key++)
		if (!strcmp(basename(path), *key))
			return true;
	return false;
}

const unsigned int weighted_events[NR_WEIGHTS] = {
	[LLC_READ] = APMU_EVENT_LLC_READ,
	[LLC_WRITE] = APMU_EVENT_LLC_WRITE,
	[MEM_READ] = APMU_EVENT_MEM_READ,
	[MEM_WRITE] = APMU_EVENT_MEM_WRITE,
};

double weigh_traffic(json_object *calibration, const double *counts)
{
	double tokens = 0;

	for (int i = 0; i < NR_WEIGHTS; i++)
		tokens += number_of(calibration, calibration_keys[i]) * counts[i];
	return tokens;
}

double lost_percent(json_object *calibration, double latency, double llc_reads, double mem_reads)
{
	double cycles = latency - llc_reads * number_of(calibration, calibration_keys[HIT_CYCLES]) -
			mem_reads * number_of(calibration, calibration_keys[MISS_CYCLES]);

	/* NaN stays NaN. */
	return cycles < 0 ? 0 : 100 * cycles / device_info()->clock_hz;
}

/* A read from DRAM is a read from the LLC too. */
double sustained_read_bytes(json_object *setup)
{
	json_object *calibration = json_object_object_get(setup, "calibration");
	const double read[NR_WEIGHTS] = { [LLC_READ] = 1, [MEM_READ] = 1 };

	return number_of(calibration, calibration_keys[SUSTAINABLE_RATE]) / 1000 *
	       device_info()->clock_hz / weigh_traffic(calibration, read) * DRAM_LINE_BYTES;
}

enum shape { TEXT, LINES, NUMBER, LIMITS };

/* A member of the JSON, and the driver's file that holds it. */
struct setting {
	const char *key;
	const char *file;
	enum shape shape;
};

static const struct setting global_settings[] = {
	{ "period_cycles", "info/period_cycles", NUMBER },
	{ "global_limit", "info/global_limit", LIMITS },
	{}
};

static const struct setting group_settings[] = {
	{ "cpus", "cpus_list", TEXT },
	{ "cgroups", "cgroups", LINES },
	{ "mode", "budget_mode", TEXT },
	{ "enforcer", "budget_enforcer", TEXT },
	{ "critical", "critical", NUMBER },
	{ "cache_mode", "mode", TEXT },
	{ "burst_us", "burst_us", NUMBER },
	{ "burst_is_set", "burst_is_set", NUMBER },
	{ "hush", "hush", NUMBER },
	{ "lead_us", "lead_us", NUMBER },
	{ "job_limit_us", "job_limit_us", NUMBER },
	{ "slack_us", "slack_us", NUMBER },
	{ "deadline_us", "deadline_us", NUMBER },
	{ "limits", "schemata", LIMITS },
	{}
};

/* A number keeps the driver's spelling. Anything else, such as "max", is a string. */
static json_object *new_value(const char *text)
{
	if (!isdigit((unsigned char)*text))
		return json_object_new_string(text);
	if (strchr(text, '.'))
		return json_object_new_double_s(strtod(text, NULL), text);
	return json_object_new_uint64(strtoull(text, NULL, 10));
}

void add_line(json_object *object, const char *key, const char *line)
{
	const char *earlier = setting_of(object, key) ?: "";
	char *text;

	if (asprintf(&text, "%s%s%s", earlier, *earlier && *line ? "\n" : "", line) < 0)
		err(EXIT_FAILURE, NULL);
	put_text(object, key, text);
	free(text);
}

/* @line is such as "MB:0=40". */
static void read_limit(json_object *limits, char *line)
{
	const char *resource = strsep(&line, ":"), *value = line + strlen("0=");

	put(limits, resource,
	    strcmp(resource, "L3") ? new_value(value) : json_object_new_string(value));
}

static void read_setting(json_object *object, const struct setting *setting, const char *file,
			 char *value)
{
	while (setting->key && strcmp(setting->file, file))
		setting++;
	if (!setting->key)
		return;

	if (setting->shape == LIMITS)
		read_limit(object_at(object, setting->key), value);
	else if (setting->shape == LINES)
		add_line(object, setting->key, value);
	else if (setting->shape == NUMBER)
		put(object, setting->key, new_value(value));
	else
		put_text(object, setting->key, value);
}

/* The driver writes a byte that could be mistaken as a backslash and three octal digits. */
static char *unescape(char *name)
{
	char *to = name;

	for (const char *from = name; *from; from++) {
		if (*from == '\\') {
			*to++ = (from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0');
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return name;
}

json_object *group_at(json_object *groups, const char *name)
{
	json_object *group = find_group(groups, name);

	if (!group) {
		group = append(groups, json_object_new_object());
		put_text(group, "name", name);
	}
	return group;
}

static int compare_groups(const void *a, const void *b)
{
	const char *first = text_of(*(json_object **)a, "name");
	const char *second = text_of(*(json_object **)b, "name");

	return !strcmp(second, DEFAULT_GROUP) - !strcmp(first, DEFAULT_GROUP) ?:
	       strcmp(first, second);
}

static json_object *read_driver_setup(void)
{
	char *text = strdup(resctrl_read(NULL, "info/setup")), *rest = text, *value;
	json_object *setup = json_object_new_object(), *groups = json_object_new_array();

	if (!text || !*text)
		errx(EXIT_FAILURE, "cannot read info/setup: has the driver been unloaded?");
	while ((value = strsep(&rest, "\n"))) {
		char *path = strsep(&value, " ");

		if (!value)
			continue;
		if (is_calibration(path)) {
			put(object_at(setup, "calibration"), basename(path), new_value(value));
		} else if (!strncmp(path, "info/", strlen("info/"))) {
			read_setting(setup, global_settings, path, value);
		} else {
			json_object *group = group_at(groups, unescape(strsep(&path, "/")));

			read_setting(group, group_settings, path, value);
		}
	}
	free(text);
	json_object_array_sort(put(setup, "groups", groups), compare_groups);
	return setup;
}

json_object *read_setup(void)
{
	json_object *setup = read_driver_setup();

	for_each_item(group, groups_of(setup)) {
		if (!number_of(group, "burst_is_set"))
			put_text(group, "burst_us", "auto");
		json_object_object_del(group, "burst_is_set");
	}
	return setup;
}

json_object *read_calibration(void)
{
	json_object *setup = read_setup();
	json_object *calibration = json_object_get(json_object_object_get(setup, "calibration"));

	json_object_put(setup);
	return calibration;
}

json_object *put_count(json_object *group, const char *path)
{
	const char *text = resctrl_read(text_of(group, "name"), path);

	return put(group, basename(path), isdigit((unsigned char)*text) ? new_value(text) : NULL);
}

size_t count_lines(const char *text)
{
	size_t lines = !!*text;

	while (*text)
		lines += *text++ == '\n';
	return lines;
}

static void add_usage(json_object *group)
{
	const char *name = text_of(group, "name");

	/* The default group's CPUs and tasks are no settings, but whatever the others leave. */
	if (!strcmp(name, DEFAULT_GROUP))
		put_text(group, "cpus", resctrl_read(name, "cpus_list"));
	else
		put_number(group, "tasks", count_lines(resctrl_read(name, "tasks")));
	put_count(group, MONITORS "mbm_total_bytes");
	put_number(group, "time_ns", now_ns());
	put_count(group, "lost_time_us");
	put_count(group, MONITORS "llc_occupancy_estimate");
	put_count(group, "throttle_count");
	put_count(group, "throttle_time_us");
}

/* The driver's "idle" is about budgets alone, and a policy such as protect stalls CPUs too. */
static void add_enforcement(json_object *setup)
{
	char text[2 * APMU_TEXT_SIZE];
	const char *cpus = resctrl_read(NULL, "info/policy_cpus_list");

	snprintf(text, sizeof(text), "no budget, but a policy may stall CPUs %s", cpus);
	put_text(setup, "policy_cpus", cpus);
	put_text(setup, "enforcement", resctrl_read(NULL, "info/enforcement"));
	if (strcmp(text_of(setup, "policy_cpus"), "-") &&
	    !strcmp(text_of(setup, "enforcement"), "idle"))
		put_text(setup, "enforcement", text);
}

json_object *read_setup_with_usage(void)
{
	json_object *setup = read_driver_setup();

	for_each_item(group, groups_of(setup))
		add_usage(group);
	add_enforcement(setup);
	return setup;
}

static const char *member(json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

json_object *find_group(json_object *groups, const char *name)
{
	for (size_t i = 0; i < length_of(groups); i++) {
		json_object *group = json_object_array_get_idx(groups, i);

		if (!strcmp(member(group, "name") ?: "", name))
			return group;
	}
	return NULL;
}

void remove_group(json_object *groups, const char *name)
{
	for (size_t i = length_of(groups); i--;)
		if (!strcmp(text_of(item_at(groups, i), "name"), name))
			json_object_array_del_idx(groups, i, 1);
}

json_object *groups_of(json_object *setup)
{
	return json_object_object_get(setup, "groups");
}

bool is_default(json_object *group)
{
	return !strcmp(text_of(group, "name"), DEFAULT_GROUP);
}

/* Resources are written in capitals, and no other setting is. */
static json_object *holder_of(json_object *group, const char *setting)
{
	return isupper((unsigned char)*setting) ? object_at(group, "limits") : group;
}

const char *setting_of(json_object *group, const char *setting)
{
	return group ? member(holder_of(group, setting), setting) : NULL;
}

void put_setting(json_object *group, const char *setting, const char *value)
{
	put_text(holder_of(group, setting), setting, value);
}

uint64_t cpus_of(json_object *group)
{
	uint64_t cpus = 0;

	scan_cpus(setting_of(group, "cpus") ?: "", &cpus);
	return cpus;
}

const char *cgroups_of(json_object *group)
{
	return setting_of(group, "cgroups") ?: "";
}

json_object *list_cgroups(json_object *group)
{
	json_object *list = json_object_new_array();

	for (const char *path = cgroups_of(group); *path; path += *path == '\n') {
		size_t length = strcspn(path, "\n");

		append(list, json_object_new_string_len(path, length));
		path += length;
	}
	return list;
}

uint32_t ways_of(json_object *group)
{
	return strtoul(setting_of(group, "L3") ?: "0", NULL, 16);
}

bool has_budget(json_object *group)
{
	json_object_iter limit;

	json_object_object_foreachC(object_at(group, "limits"), limit)
		if (strcmp(limit.key, "L3") && strcmp(json_object_get_string(limit.val), "max"))
			return true;
	return false;
}

json_object *new_change(void)
{
	json_object *change = json_object_new_object();

	put(change, "groups", json_object_new_array());
	return change;
}

/*
 * Another letter case will do if it fits one group alone. It never means the default
 * group, which would be changed in place of a "Default" that is yet to come or has gone.
 */
json_object *lookup_group(json_object *setup, char *typed)
{
	json_object *groups = groups_of(setup), *found = NULL;
	json_object *exact = find_group(groups, typed) ?: find_group(groups, trim(typed));

	for (size_t i = 0; !exact && i < length_of(groups); i++) {
		json_object *group = json_object_array_get_idx(groups, i);
		const char *name = text_of(group, "name");

		if (strcasecmp(name, trim(typed)) || !strcmp(name, DEFAULT_GROUP))
			continue;
		if (found)
			errx(EXIT_FAILURE, "'%s' could mean '%s' or '%s'", trim(typed),
			     text_of(found, "name"), name);
		found = group;
	}
	return exact ?: found;
}

json_object *existing_group(json_object *setup, char *typed)
{
	json_object *group = lookup_group(setup, typed);

	if (!group)
		errx(EXIT_FAILURE, "there is no group '%s'; see 'apmu budget show'", trim(typed));
	return group;
}

json_object *read_group_ids(void)
{
	json_object *setup = read_setup(), *names = json_object_new_array();

	for (size_t i = 0; i < length_of(groups_of(setup)); i++) {
		json_object *group = json_object_array_get_idx(groups_of(setup), i);

		if (put_count(group, "group_id"))
			json_object_array_put_idx(names, number_of(group, "group_id"),
						  json_object_new_string(text_of(group, "name")));
	}
	json_object_put(setup);
	return names;
}

uint32_t all_ways(void)
{
	static int64_t ways = -1;

	if (ways < 0)
		ways = strtoul(resctrl_read(NULL, "info/L3/cbm_mask"), NULL, 16);
	return ways;
}

void split_ways(json_object *own, json_object *others, unsigned int nr)
{
	uint32_t all = all_ways(), mask = (1U << nr) - 1;
	char text[16];

	if (!all)
		return;
	snprintf(text, sizeof(text), "%x", nr ? mask : all);
	put_text(own, "L3", text);
	snprintf(text, sizeof(text), "%x", all & ~mask);
	put_text(others, "L3", text);
}

double least_budget(const char *group, const char *resource)
{
	const char *line;
	char start[16];

	snprintf(start, sizeof(start), "%s:0=", resource);
	line = strstr(resctrl_read(group, "min_schemata"), start);
	return line ? strtod(line + strlen(start), NULL) : 0;
}

const char *resource_name(const char *typed)
{
	static char name[48];
	size_t length = 0;

	for (; *typed && length < sizeof(name) - 1; typed++)
		if (!isspace((unsigned char)*typed))
			name[length++] = toupper((unsigned char)*typed);
	if (length > 2 && !strncmp(name + length - 2, ":0", 2))
		length -= 2;
	name[length] = '\0';
	return name;
}

void lift_other_limits(json_object *limits, json_object *all)
{
	json_object_iter resource;

	json_object_object_foreachC(all, resource)
		if (!json_object_object_get(limits, resource.key))
			put_text(limits, resource.key, "max");
}

static void stage_limits(struct apmu_budget_change *change, const char *group, const char *file,
			 json_object *limits)
{
	json_object_iter limit;
	char *line;

	json_object_object_foreachC(limits, limit) {
		if (asprintf(&line, "%s%s=%s", limit.key, strchr(limit.key, ':') ? "" : ":0",
			     json_object_get_string(limit.val)) < 0)
			err(EXIT_FAILURE, NULL);
		apmu_budget_stage(change, group, file, line);
		free(line);
	}
}

static void stage_settings(struct apmu_budget_change *change, const char *group,
			   json_object *object, const struct setting *setting)
{
	for (; setting->key; setting++) {
		json_object *value = json_object_object_get(object, setting->key);

		if (value && setting->shape == LIMITS)
			stage_limits(change, group, setting->file, value);
		else if (value)
			apmu_budget_stage(change, group, setting->file,
					  json_object_get_string(value));
	}
}

static void stage_calibration(struct apmu_budget_change *change, json_object *calibration)
{
	for (int i = 0; i < NR_CALIBRATION_KEYS; i++) {
		const char *key = calibration_keys[i];
		char path[64];

		snprintf(path, sizeof(path), "info/%s%s", i <= SUSTAINABLE_RATE ? "ACT/" : "", key);
		if (member(calibration, key))
			apmu_budget_stage(change, NULL, path, member(calibration, key));
	}
}

static void stage_group(struct apmu_budget_change *change, json_object *group)
{
	apmu_budget_stage(change, member(group, "name"), NULL, NULL);
	stage_settings(change, member(group, "name"), group, group_settings);
}

int apply_setup(json_object *setup, unsigned int flags)
{
	json_object *groups = json_object_object_get(setup, "groups");
	json_object *top = find_group(groups, DEFAULT_GROUP);
	struct apmu_budget_change *change = apmu_budget_begin();

	stage_settings(change, NULL, setup, global_settings);
	stage_calibration(change, json_object_object_get(setup, "calibration"));

	/* The default group cannot give up a CPU, so the others take theirs first. */
	for (size_t i = 0; i < length_of(groups); i++)
		if (json_object_array_get_idx(groups, i) != top)
			stage_group(change, json_object_array_get_idx(groups, i));
	if (top)
		stage_group(change, top);
	return apmu_budget_commit(0, change, flags);
}
