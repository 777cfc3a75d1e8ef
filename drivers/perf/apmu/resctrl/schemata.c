// SPDX-License-Identifier: GPL-2.0-only
/* Reading and printing schemata. */
#include <linux/ctype.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/string.h>

#include "refuse.h"
#include "schemata.h"

/* How resctrl's clients say that there is no limit. */
#define NO_LIMIT_MBPS		"4294967295"
#define NO_LIMIT_PERCENT	"100"

/* Where "MB" is the percentage, DRAM's reads plus writes need another name. */
static const char *name_in_view(enum apmu_resource resource, enum apmu_view view)
{
	if (view == APMU_VIEW_PERCENT && resource == APMU_RESOURCE_ACT)
		return "MB";
	if (view == APMU_VIEW_PERCENT && resource == APMU_RESOURCE_MB)
		return "MBT";

	return apmu_resource_name(resource);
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

/* Takes values from @least on, though a refusal gives @range. */
static int parse_decimal(char *text, const char *name, const struct apmu_range *range, u32 least,
			 u32 *value, char *why)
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
	if (negative || tenths < least * 10ULL || tenths >= (range->max + 1ULL) * 10)
		return apmu_refuse(why, -EINVAL, "%.32s is out of range: %s is from %s to %s.",
				   text, name, apmu_decimal(range->min, range->one).text,
				   apmu_decimal(range->max, range->one).text);

	*value = div_u64(tenths, 10);
	return 0;
}

int apmu_decimal_parse(char *text, const char *name, const struct apmu_range *range, u32 *value,
		       char *why)
{
	return parse_decimal(text, name, range, range->min, value, why);
}

static bool means_no_limit(const char *text, const char *name, enum apmu_resource resource,
			   const struct apmu_schemata_syntax *syntax)
{
	const struct apmu_range *range = &syntax->limits.budgets[resource];
	u64 tenths;

	if (!strcasecmp(text, "max") || !strcmp(text, NO_LIMIT_MBPS))
		return true;
	if (syntax->view == APMU_VIEW_SYSFS || strcmp(name, "MB") ||
	    !scan_decimal(text, range->one, &tenths))
		return false;

	/* resctrl takes any number of MiB/s, and more than the machine can move limits nothing. */
	if (syntax->view == APMU_VIEW_MBPS)
		return tenths > range->max * 10ULL;

	return tenths == 100 * range->one * 10ULL;
}

/* @name is the one that the user chose for @resource. */
static int parse_budget(char *text, const char *name, enum apmu_resource resource,
			const struct apmu_schemata_syntax *syntax, u32 *budget, char *why)
{
	const struct apmu_range *range = &syntax->limits.budgets[resource];
	size_t length = strlen(text);

	if (means_no_limit(text, name, resource, syntax)) {
		*budget = APMU_NO_BUDGET;
		return 0;
	}
	if (text[length - 1] == '%') {
		if (resource != APMU_RESOURCE_ACT)
			return apmu_refuse(why, -EINVAL,
					   "%s is in MiB/s; for a percentage use %s.", name,
					   name_in_view(APMU_RESOURCE_ACT, syntax->view));
		text[length - 1] = '\0';
	}

	return parse_decimal(text, name, range, syntax->takes_less ? 1 : range->min, budget, why);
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

/* Returns the resource, and its spelling in @name. "ACT" is understood in every view. */
static int find_resource(const char *typed, const struct apmu_schemata_syntax *syntax,
			 const char **name, char *why)
{
	for (int resource = 0; resource < nr_resources(&syntax->limits); resource++) {
		*name = name_in_view(resource, syntax->view);
		if (!strcasecmp(typed, *name))
			return resource;
	}

	*name = apmu_resource_name(APMU_RESOURCE_ACT);
	if (!strcasecmp(typed, *name))
		return APMU_RESOURCE_ACT;

	return apmu_refuse(why, -EINVAL, "Unknown resource '%.32s': here there are %s, %s, %s.",
			   typed, name_in_view(APMU_RESOURCE_ACT, syntax->view),
			   name_in_view(APMU_RESOURCE_MB, syntax->view),
			   syntax->limits.all_ways ? "MBR, MBW and L3" : "MBR and MBW");
}

/* Returns the line's resource. */
static int parse_line(char *line, const struct apmu_schemata_syntax *syntax,
		      struct apmu_schemata *schemata, char *why)
{
	char *typed = strim(strsep(&line, ":")), *value;
	int resource, err;
	const char *name;

	if (!line)
		return apmu_refuse(why, -EINVAL, "'%.32s' is not of the form RESOURCE:0=VALUE.",
				   typed);

	resource = find_resource(typed, syntax, &name, why);
	if (resource < 0)
		return resource;

	err = find_value(line, name, &value, why);
	if (err)
		return err;

	if (resource == APMU_RESOURCE_L3)
		err = parse_ways(value, syntax->limits.all_ways, &schemata->values[resource], why);
	else
		err = parse_budget(value, name, resource, syntax, &schemata->values[resource], why);

	return err ?: resource;
}

int apmu_schemata_parse(char *text, const struct apmu_schemata_syntax *syntax,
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

		resource = parse_line(line, syntax, &staged, why);
		if (resource < 0)
			return resource;
		if (seen & (1U << resource))
			return apmu_refuse(why, -EINVAL, "%s is given twice.",
					   name_in_view(resource, syntax->view));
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

static struct apmu_decimal spell_value(u32 value, enum apmu_resource resource,
				       const struct apmu_schemata_syntax *syntax)
{
	bool is_percent = syntax->view == APMU_VIEW_PERCENT && resource == APMU_RESOURCE_ACT;
	struct apmu_decimal spelt;

	if (resource == APMU_RESOURCE_L3) {
		scnprintf(spelt.text, sizeof(spelt.text), syntax->ways_in_decimal ? "%u" : "%x",
			  value);
		return spelt;
	}

	/* A bare 100 would say that there is no limit. */
	if (is_percent && value == 100 * APMU_BUDGET_ONE)
		return (struct apmu_decimal){ "100%" };
	if (value != APMU_NO_BUDGET)
		return apmu_decimal(value, APMU_BUDGET_ONE);
	if (syntax->view == APMU_VIEW_SYSFS)
		return (struct apmu_decimal){ "max" };

	return is_percent ? (struct apmu_decimal){ NO_LIMIT_PERCENT } :
			    (struct apmu_decimal){ NO_LIMIT_MBPS };
}

static void print_line(const struct apmu_schemata *schemata, enum apmu_resource resource,
		       const struct apmu_schemata_syntax *syntax, char *text)
{
	size_t length = strlen(text);

	scnprintf(text + length, APMU_SCHEMATA_SIZE - length, "%s:0=%s\n",
		  name_in_view(resource, syntax->view),
		  spell_value(schemata->values[resource], resource, syntax).text);
}

void apmu_schemata_print(const struct apmu_schemata *schemata,
			 const struct apmu_schemata_syntax *syntax, char *text)
{
	int mb = syntax->view == APMU_VIEW_PERCENT ? APMU_RESOURCE_ACT : APMU_RESOURCE_MB;

	*text = '\0';
	if (syntax->view == APMU_VIEW_SYSFS) {
		for (int resource = 0; resource < nr_resources(&syntax->limits); resource++)
			print_line(schemata, resource, syntax, text);
		return;
	}

	/* Lines that resctrl lacks appear only in force. runc reads the last line with "MB". */
	if (syntax->limits.all_ways)
		print_line(schemata, APMU_RESOURCE_L3, syntax, text);
	for (int resource = 0; resource < APMU_NR_BANDWIDTHS; resource++)
		if (resource != mb && schemata->values[resource] != APMU_NO_BUDGET)
			print_line(schemata, resource, syntax, text);
	print_line(schemata, mb, syntax, text);
}
