// SPDX-License-Identifier: GPL-2.0-only
/* apmu info: what the APMU has, and who holds each counter. */
#include "chip/masters.h"
#include "common/device.h"
#include "common/options.h"

static const struct column counter_columns[] = {
	{ "index", "COUNTER", false },
	{ "select", "SEL", true },
	{ "operation", "INFO", true },
	{ "users", "USERS", false },
	{ "owners", "HELD BY", true },
	{}
};

static const char *pe_state_name(uint32_t state)
{
	static const char * const names[] = {
		[APMU_PE_PARKED] = "parked",
		[APMU_PE_RUNNING] = "running",
		[APMU_PE_DEAD] = "dead",
	};

	return state < ARRAY_SIZE(names) ? names[state] : "unknown";
}

static void put_register(json_object *object, const char *key, uint32_t value)
{
	char text[16];

	snprintf(text, sizeof(text), "0x%08x", value);
	put_text(object, key, text);
}

static json_object *held_counters(const struct apmu_info *info)
{
	json_object *rows = json_object_new_array();

	for (uint32_t i = 0; i < info->nr_counters; i++) {
		struct apmu_counter_info counter;
		json_object *row;

		check(apmu_device_counter(device(), i, &counter, sizeof(counter)));
		if (!counter.users)
			continue;
		row = append(rows, json_object_new_object());
		put_number(row, "index", i);
		put_register(row, "select", counter.select);
		put_register(row, "operation", counter.operation);
		put_number(row, "users", counter.users);
		put_text(row, "owners", counter.owners);
	}
	return rows;
}

static void print_as_json(const struct apmu_info *info, json_object *counters)
{
	json_object *object = json_object_new_object();
	json_object *features = put(object, "features", json_object_new_array());

	if (info->features & APMU_FEATURE_POLICIES)
		append(features, json_object_new_string("policies"));
	if (info->features & APMU_FEATURE_THROTTLE)
		append(features, json_object_new_string("throttle"));
	if (info->features & APMU_FEATURE_TASK)
		append(features, json_object_new_string("task"));
	if (info->features & APMU_FEATURE_SNAPSHOT)
		append(features, json_object_new_string("snapshot"));
	put_number(object, "clock_hz", info->clock_hz);
	put_text(object, "pe_state", pe_state_name(info->pe_state));
	put_number(object, "abi", info->abi);
	put_number(object, "policies", info->nr_policies);
	put_number(object, "max_policies", info->max_policies);
	put_number(object, "min_period_cycles", info->min_period);
	put_number(object, "hook_limit_cycles", info->hook_limit);
	put_number(object, "ispm_bytes", info->ispm_size);
	put_number(object, "ispm_free_bytes", info->ispm_free);
	put_number(object, "dspm_bytes", info->dspm_size);
	put_number(object, "dspm_free_bytes", info->dspm_free);
	put_number(object, "counters", info->nr_counters);
	put_number(object, "free_counters", info->free_counters);
	put(object, "masters", list_masters());
	put(object, "held_counters", counters);
	print_json(object);
}

static void print_as_text(const struct apmu_info *info, json_object *counters)
{
	json_object *masters = list_masters();

	printf("Clock:     %g MHz\n", info->clock_hz / 1e6);
	printf("PE:        %s%s\n", pe_state_name(info->pe_state),
	       info->pe_state == APMU_PE_DEAD ? " until the chip is reset; perf still works" : "");
	printf("Policies:  %u of %u loaded; ABI %u; throttling %s\n", info->nr_policies,
	       info->max_policies, info->abi,
	       info->features & APMU_FEATURE_THROTTLE ? "available" : "unavailable");
	printf("Hooks:     periods from %u cycles, at most %u cycles a call\n", info->min_period,
	       info->hook_limit);
	printf("ISPM:      %u of %u bytes free\n", info->ispm_free, info->ispm_size);
	printf("DSPM:      %u of %u bytes free\n", info->dspm_free, info->dspm_size);
	printf("Counters:  %u of %u free\n", info->free_counters, info->nr_counters);
	for (size_t i = 0; i < length_of(masters); i++)
		print_line("Master %s:  %s",
			   text_of(json_object_array_get_idx(masters, i), "master"),
			   text_of(json_object_array_get_idx(masters, i), "name"));
	if (length_of(counters)) {
		putchar('\n');
		print_table(counters, counter_columns);
	}
}

static int info_main(int argc, char **argv)
{
	bool json = parse_json_option(argc, argv);

	expect_no_arguments(argc, argv);
	(json ? print_as_json : print_as_text)(device_info(), held_counters(device_info()));
	return EXIT_SUCCESS;
}

const struct verb info_verb = {
	.name = "info",
	.summary = "show what the APMU has, and who holds each counter",
	.usage = "Usage: apmu info [--json]\n"
		 "Show the clock, the processing element, the scratchpads, and who holds each\n"
		 "counter that is in use.\n",
	.main = info_main,
};
