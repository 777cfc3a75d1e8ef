// SPDX-License-Identifier: GPL-2.0-only
/* Reading and printing schemata. */
#include <linux/ctype.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/string.h>

#include "refuse.h"
#include "schemata.h"

static const char * const resource_names[APMU_NR_RESOURCES] = {
	[APMU_RESOURCE_ACT] = "ACT",
	[APMU_RESOURCE_MB] = "MB",
	[APMU_RESOURCE_MBR] = "MBR",
	[APMU_RESOURCE_MBW] = "MBW",
	[APMU_RESOURCE_L3] = "L3",
};

const char *apmu_resource_name(enum apmu_resource resource)
{
	return resource_names[resource];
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

/* A number that is too large saturates, beyond every range. */
static bool scan_decimal(const char *text, u32 one, u64 *value)
{
	bool has_digit = false;
	u64 tenths = 0;

	for (; isdigit(*text); text++, has_digit = true)
		tenths = min_t(u64, tenths * 10 + (*text - '0'), U32_MAX);
	tenths *= one * 10;

	if (*text == '.')
		for (text++; isdigit(*text); text++, one /= 10, has_digit = true)
			tenths += (*text - '0') * one;

	*value = tenths;
	return has_digit && !*text;
}

int apmu_decimal_parse(char *text, const char *name, const struct apmu_range *range, u32 *value,
		       char *why)
{
	bool negative;
	u64 tenths;

	text = strim(text);
	negative = *text == '-';
	if (!scan_decimal(text + negative, range->one, &tenths))
		return apmu_refuse(why, -EINVAL,
				   "'%.32s' is not a value for %s: write a plain decimal number.",
				   text, name);

	tenths += 5;
	if (negative || tenths < range->min * 10ULL || tenths >= (range->max + 1ULL) * 10)
		return apmu_refuse(why, -EINVAL, "%.32s is out of range: %s is from %s to %s.",
				   text, name, apmu_decimal(range->min, range->one).text,
				   apmu_decimal(range->max, range->one).text);

	*value = div_u64(tenths, 10);
	return 0;
}

static int parse_budget(char *text, enum apmu_resource resource, const struct apmu_range *range,
			u32 *budget, char *why)
{
	size_t length = strlen(text);

	if (!strcasecmp(text, "max")) {
		*budget = APMU_NO_BUDGET;
		return 0;
	}
	if (text[length - 1] == '%') {
		if (resource != APMU_RESOURCE_ACT)
			return apmu_refuse(why, -EINVAL,
					   "%s is in MiB/s; for a percentage use ACT.",
					   resource_names[resource]);
		text[length - 1] = '\0';
	}

	return apmu_decimal_parse(text, resource_names[resource], range, budget, why);
}

static int parse_ways(const char *text, u32 all_ways, u32 *ways, char *why)
{
	int err;

	if (!strcasecmp(text, "max")) {
		*ways = all_ways;
		return 0;
	}

	err = kstrtou32(text, 16, ways);
	if (err == -EINVAL)
		return apmu_refuse(why, -EINVAL, "'%.32s' is not a hexadecimal way mask.", text);
	if (err || (*ways & ~all_ways))
		return apmu_refuse(why, -EINVAL, "Way mask %.32s is out of range: the LLC has %x.",
				   text, all_ways);
	if (!*ways)
		return apmu_refuse(why, -EINVAL, "The way mask is empty: a group needs a way.");

	return 0;
}

/* Finds the value in "0=value". resctrl's ';' may follow, but no other domain exists. */
static int find_value(char *domains, const char *name, char **found, char *why)
{
	char *value;

	*found = NULL;
	while ((value = strsep(&domains, ";"))) {
		char *domain = strim(strsep(&value, "="));
		u32 id;

		if (!value && !*domain)
			continue;
		if (!value)
			return apmu_refuse(why, -EINVAL, "The domain is missing: write %s:0=%.32s.",
					   name, domain);
		if (kstrtou32(domain, 10, &id) || id)
			return apmu_refuse(why, -EINVAL,
					   "Unknown domain '%.32s': %s has only domain 0.",
					   domain, name);
		if (*found)
			return apmu_refuse(why, -EINVAL, "Domain 0 of %s is given twice.", name);
		*found = strim(value);
	}
	if (!*found || !**found)
		return apmu_refuse(why, -EINVAL, "The value of %s is missing.", name);

	return 0;
}

static int nr_resources(const struct apmu_schemata_limits *limits)
{
	return limits->all_ways ? APMU_NR_RESOURCES : APMU_NR_BANDWIDTHS;
}

static int find_resource(const char *name, const struct apmu_schemata_limits *limits, char *why)
{
	for (int resource = 0; resource < nr_resources(limits); resource++)
		if (!strcasecmp(name, resource_names[resource]))
			return resource;

	return apmu_refuse(why, -EINVAL, "Unknown resource '%.32s': here there are ACT, MB, %s.",
			   name, limits->all_ways ? "MBR, MBW and L3" : "MBR and MBW");
}

/* Returns the line's resource. */
static int parse_line(char *line, const struct apmu_schemata_limits *limits,
		      struct apmu_schemata *schemata, char *why)
{
	char *name = strim(strsep(&line, ":")), *value;
	int resource, err;

	if (!line)
		return apmu_refuse(why, -EINVAL, "'%.32s' is not of the form RESOURCE:0=VALUE.",
				   name);

	resource = find_resource(name, limits, why);
	if (resource < 0)
		return resource;

	err = find_value(line, resource_names[resource], &value, why);
	if (err)
		return err;

	if (resource == APMU_RESOURCE_L3)
		err = parse_ways(value, limits->all_ways, &schemata->values[resource], why);
	else
		err = parse_budget(value, resource, &limits->budgets[resource],
				   &schemata->values[resource], why);

	return err ?: resource;
}

int apmu_schemata_parse(char *text, const struct apmu_schemata_limits *limits,
			struct apmu_schemata *schemata, char *why)
{
	struct apmu_schemata staged = *schemata;
	unsigned int seen = 0;
	int nr_budgets = 0;
	char *line;

	while ((line = strsep(&text, "\r\n"))) {
		int resource;

		line = strim(line);
		if (!*line)
			continue;

		resource = parse_line(line, limits, &staged, why);
		if (resource < 0)
			return resource;
		if (seen & (1U << resource))
			return apmu_refuse(why, -EINVAL, "%s is given twice.",
					   resource_names[resource]);
		seen |= 1U << resource;
		if (resource < APMU_NR_BANDWIDTHS && staged.values[resource] != APMU_NO_BUDGET)
			nr_budgets++;
	}
	if (!seen)
		return apmu_refuse(why, -EINVAL,
				   "No resource is given. To remove a budget, write such as MB:0=max.");

	*schemata = staged;
	return nr_budgets;
}

int apmu_schemata_print(const struct apmu_schemata *schemata,
			const struct apmu_schemata_limits *limits, char *buf, size_t size)
{
	int length = 0;

	for (int resource = 0; resource < nr_resources(limits); resource++) {
		u32 value = schemata->values[resource];
		struct apmu_decimal shown = { "max" };

		if (resource == APMU_RESOURCE_L3)
			scnprintf(shown.text, sizeof(shown.text), "%x", value);
		else if (value != APMU_NO_BUDGET)
			shown = apmu_decimal(value, APMU_BUDGET_ONE);
		length += scnprintf(buf + length, size - length, "%s:0=%s\n",
				    resource_names[resource], shown.text);
	}

	return length;
}

bool apmu_schemata_has_budget(const struct apmu_schemata *schemata)
{
	for (int resource = 0; resource < APMU_NR_BANDWIDTHS; resource++)
		if (schemata->values[resource] != APMU_NO_BUDGET)
			return true;

	return false;
}
