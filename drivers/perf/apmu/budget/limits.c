// SPDX-License-Identifier: GPL-2.0-only
/* The names of resources, and decimal numbers. */
#include <linux/kernel.h>

#include "limits.h"

static const char * const apmu_resource_names[APMU_NR_RESOURCES] = {
	[APMU_RESOURCE_ACT] = "ACT",
	[APMU_RESOURCE_MB] = "MB",
	[APMU_RESOURCE_MBR] = "MBR",
	[APMU_RESOURCE_MBW] = "MBW",
	[APMU_RESOURCE_L3] = "L3",
};

const char *apmu_resource_name(enum apmu_resource resource)
{
	return apmu_resource_names[resource];
}

bool apmu_schemata_has_budget(const struct apmu_schemata *schemata)
{
	for (int resource = 0; resource < APMU_NR_BANDWIDTHS; resource++)
		if (schemata->values[resource] != APMU_NO_BUDGET)
			return true;

	return false;
}

struct apmu_decimal apmu_decimal(u32 value, u32 one)
{
	struct apmu_decimal decimal;
	int length = scnprintf(decimal.text, sizeof(decimal.text), "%u.", value / one);

	for (value %= one; value; value %= one) {
		one /= 10;
		decimal.text[length++] = '0' + value / one;
	}
	if (decimal.text[length - 1] == '.')
		length--;
	decimal.text[length] = '\0';

	return decimal;
}
