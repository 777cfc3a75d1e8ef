// SPDX-License-Identifier: GPL-2.0-only
/* apmu budget save and restore. */
#include <string.h>

#include "budget/actions.h"
#include "budget/saved_file.h"
#include "budget/saved_protect.h"
#include "budget/settings.h"
#include "budget/shield.h"
#include "budget/shield_record.h"
#include "common/options.h"

/* The driver rounds a budget to hundredths. */
#define ROUNDING	0.00501

void do_save(int argc, char **argv)
{
	const char *path = only_argument(argc, argv);
	json_object *setup = read_setup_to_save();

	redirect_output(path ?: "-");
	save_setup(setup, out);
}

static void report_raised(const char *owner, json_object *wanted, json_object *got)
{
	json_object_iter limit;

	if (!wanted)
		return;
	json_object_object_foreachC(wanted, limit) {
		double asked = strtod(json_object_get_string(limit.val), NULL);

		if (strcmp(limit.key, "L3") && asked &&
		    strtod(text_of(got, limit.key), NULL) > asked + ROUNDING)
			warnx("%s: %s=%g cannot hold here, so it is %s, the least that can",
			      owner, limit.key, asked, text_of(got, limit.key));
	}
}

static void report_floors(json_object *wanted)
{
	json_object *got = read_setup();

	report_raised("global_limit", json_object_object_get(wanted, "global_limit"),
		      json_object_object_get(got, "global_limit"));
	for (size_t i = 0; i < length_of(groups_of(wanted)); i++) {
		json_object *group = json_object_array_get_idx(groups_of(wanted), i);
		const char *name = text_of(group, "name");

		report_raised(name, json_object_object_get(group, "limits"),
			      json_object_object_get(find_group(groups_of(got), name), "limits"));
	}
}

void do_restore(int argc, char **argv)
{
	const char *path = only_argument(argc, argv);
	json_object *setup, *previous;

	if (!path)
		usage_error("name the file to restore");
	setup = load_setup(path);
	previous = record_load(read_setup());
	restore_with_protect(setup);
	replace_shields(setup, previous, json_object_object_get(setup, "shields") ?: record_new());
	report_floors(setup);
}
