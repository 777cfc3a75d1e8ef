// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "chip.h"

bool chip_has_way_masks(void)
{
	return get_nprocs_conf() <= 4;
}

bool chip_fits_act_on_all_cpus(void)
{
	return 4 * get_nprocs_conf() + 1 <= 32;
}

const char *fit_to_chip(const char *text)
{
	char *copy = strdup(text);

	while (!chip_has_way_masks() && strcasestr(copy, "L3:")) {
		char *start = strcasestr(copy, "L3:"), *end = strchrnul(start, '\n');

		while (start > copy && start[-1] != '\n')
			start--;
		if (*end)
			end++;
		else if (start > copy)
			start--;
		memmove(start, end, strlen(end) + 1);
	}
	return copy;
}

const char *up_to_last_cpu(const char *start)
{
	char *list;

	if (asprintf(&list, "%s-%d", start, get_nprocs_conf() - 1) < 0)
		err(1, "a list of CPUs");
	return list;
}

const char *mask_of_cpus(unsigned int cpus)
{
	char *mask;

	if (asprintf(&mask, "%0*x", (get_nprocs_conf() + 3) / 4, cpus) < 0)
		err(1, "a mask of CPUs");
	return mask;
}
