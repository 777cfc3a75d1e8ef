// SPDX-License-Identifier: GPL-2.0-only
/* apmu unload: end policies by their id or name. */
#include "common/device.h"
#include "common/options.h"

static int unload_main(int argc, char **argv)
{
	static const struct option options[] = { OPTION_HELP, {} };
	uint32_t ids[argc];

	next_option(argc, argv, "h", options);
	if (optind == argc)
		usage_error("name a policy by its id or name");

	/* A mistake in any argument unloads nothing. */
	for (int i = optind; i < argc; i++) {
		ids[i] = find_policy(argv[i]);
		for (int earlier = optind; earlier < i; earlier++)
			if (ids[earlier] == ids[i])
				usage_error("policy %u is named twice", ids[i]);
	}
	for (int i = optind; i < argc; i++)
		check(apmu_policy_unload(device(), ids[i]));
	return EXIT_SUCCESS;
}

const struct verb unload_verb = {
	.name = "unload",
	.summary = "stop and remove policies",
	.usage = "Usage: apmu unload ID|NAME...\n"
		 "Stop policies and free what they hold. 'apmu list' gives their ids and names.\n",
	.main = unload_main,
};
