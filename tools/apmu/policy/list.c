// SPDX-License-Identifier: GPL-2.0-only
/* apmu list: the loaded policies and what they cost. */
#include "common/device.h"
#include "common/options.h"
#include "policy/fields.h"

static const struct column columns[] = {
	{ "id", "ID", false },
	{ "name", "NAME", true },
	{ "state", "STATE", true },
	{ "owner", "OWNER", true },
	{ "pid", "PID", false },
	{ "period_cycles", "PERIOD", false },
	{ "runs", "RUNS", false },
	{ "mean_cycles", "MEAN CYCLES", false },
	{ "worst_cycles", "WORST", false },
	{ "records", "RECORDS", false },
	{ "lost_records", "LOST", false },
	{ "counters", "COUNTERS", true },
	{}
};

static void print_as_text(json_object *rows)
{
	print_table(rows, columns);
	for (size_t i = 0; i < length_of(rows); i++) {
		json_object *row = json_object_array_get_idx(rows, i);

		if (json_object_get_string_len(json_object_object_get(row, "reason")))
			print_line("Policy %s: %s", text_of(row, "id"), text_of(row, "reason"));
	}
}

static const char * const register_names[APMU_NR_REGISTERS] = {
	"zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4",
	"a5", "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4",
	"t5", "t6",
};

static void print_registers(const struct apmu_inspect *inspect)
{
	print_line("Registers, with the state at %#x:", inspect->state_address);
	for (int i = 0; i < APMU_NR_REGISTERS; i++)
		fprintf(out, "%6s %08x%s", register_names[i], inspect->registers[i],
			i % 4 == 3 ? "\n" : "");
}

static void show_one(uint32_t id, bool json)
{
	struct apmu_policy *policy = check_pointer(apmu_policy_open(device(), id));
	json_object *object = json_object_new_object(), *rows = json_object_new_array(), *registers;
	struct apmu_policy_status status = policy_status(policy);
	bool evicted = status.state == APMU_POLICY_TRAPPED || status.state == APMU_POLICY_RUNAWAY;
	struct apmu_inspect inspect = {};

	check(apmu_policy_inspect(policy, &inspect, sizeof(inspect)));
	put(object, "policy", json_object_get(append(rows, status_to_json(&status))));
	put_state(object, policy, check_pointer(apmu_policy_get_image(policy)));
	put_number(object, "state_address", inspect.state_address);
	registers = put(object, "registers", evicted ? json_object_new_object() : NULL);
	for (int i = 0; evicted && i < APMU_NR_REGISTERS; i++)
		put_number(registers, register_names[i], inspect.registers[i]);

	if (json) {
		print_json(object);
		return;
	}
	print_as_text(rows);
	print_state(object);
	if (evicted)
		print_registers(&inspect);
}

static int list_main(int argc, char **argv)
{
	json_object *rows = json_object_new_array();
	bool json = parse_json_option(argc, argv);
	struct apmu_policy_status status = {};
	char *one = optind < argc ? argv[optind++] : NULL;

	expect_no_arguments(argc, argv);
	if (one) {
		show_one(find_policy(one), json);
		return EXIT_SUCCESS;
	}

	while (check(apmu_device_next_policy(device(), status.id, &status, sizeof(status))))
		append(rows, status_to_json(&status));

	if (json)
		print_json(rows);
	else if (length_of(rows))
		print_as_text(rows);
	else
		puts("No policy is loaded.");
	return EXIT_SUCCESS;
}

const struct verb list_verb = {
	.name = "list",
	.summary = "list the loaded policies",
	.usage = "Usage: apmu list [--json] [ID|NAME]\n"
		 "List the loaded policies, with their runs, the mean and worst cycles of a run,\n"
		 "and the records that they emitted and lost. For one policy, also show its\n"
		 "parameters, its state and, if it was evicted, its registers.\n",
	.main = list_main,
};
