// SPDX-License-Identifier: GPL-2.0-only
/* apmu unload: end policies by their id or name. */
#include <string.h>

#include "device.h"
#include "options.h"

static uint32_t find_policy(const char *text)
{
	struct apmu_policy_status status = {}, found = {};
	bool is_id = !text[strspn(text, "0123456789")];
	uint32_t id = is_id ? parse_number("an id", text, 1, UINT32_MAX) : 0;

	while (check(apmu_device_next_policy(device(), status.id, &status, sizeof(status)))) {
		if (is_id ? status.id != id : strcasecmp(status.name, text))
			continue;
		if (found.id)
			errx(EXIT_FAILURE, "several policies are called %s; give an id",
			     text);
		found = status;
	}
	if (!found.id)
		errx(EXIT_FAILURE, "there is no policy %s; see 'apmu list'", text);
	if (found.flags & APMU_POLICY_F_KERNEL)
		errx(EXIT_FAILURE, "%s is the driver's own, and ends with the last budget",
		     found.name);
	return found.id;
}

static int unload_main(int argc, char **argv)
{
	static const struct option options[] = { OPTION_HELP, {} };
	uint32_t ids[argc];

	next_option(argc, argv, "h", options);
	if (optind == argc)
		usage_error("name a policy by its id or name");

	/* A mistake in any argument unloads nothing. */
	for (int i = optind; i < argc; i++) {
		ids[i] = find_policy(trim(argv[i]));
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
