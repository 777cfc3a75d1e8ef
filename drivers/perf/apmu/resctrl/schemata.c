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
#define NO_LIMIT_MBPS		U32_MAX
#define NO_LIMIT_PERCENT	100

#define SEPARATORS		" \t,;"

/* Where "MB" is the percentage, DRAM's reads plus writes need another name. */
static const char *name_in_view(enum apmu_resource resource, enum apmu_view view)
{
	if (view == APMU_VIEW_PERCENT && resource == APMU_RESOURCE_ACT)
		return "MB";
	if (view == APMU_VIEW_PERCENT && resource == APMU_RESOURCE_MB)
		return "MBT";

	return apmu_resource_name(resource);
}

/* The filesystem's one bandwidth, "MB". */
static enum apmu_resource mounted_bandwidth(enum apmu_view view)
{
	return view == APMU_VIEW_PERCENT ? APMU_RESOURCE_ACT : APMU_RESOURCE_MB;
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

/* Cuts @unit off the end of @text, if it is there. */
static bool cut_unit(char *text, const char *unit)
{
	size_t length = strlen(text), unit_length = strlen(unit);

	if (length < unit_length || strcasecmp(text + length - unit_length, unit))
		return false;

	text[length - unit_length] = '\0';
	strim(text);
	return true;
}

/* Whether @text is one of the numbers by which resctrl's clients mean no limit. */
static bool is_unlimited(const char *text, const char *name, enum apmu_resource resource,
			 const struct apmu_schemata_syntax *syntax, struct apmu_schemata *schemata)
{
	const struct apmu_range *range = &syntax->limits.budgets[resource];
	u64 tenths, whole = range->one * 10ULL;
	u32 number;

	if (!kstrtou32(text, 10, &number) && number == NO_LIMIT_MBPS)
		return true;
	if (syntax->view == APMU_VIEW_SYSFS || strcmp(name, "MB") ||
	    !scan_decimal(text, range->one, &tenths))
		return false;
	if (syntax->view == APMU_VIEW_PERCENT)
		return tenths == NO_LIMIT_PERCENT * whole;
	if (tenths <= range->max * 10ULL)
		return false;

	/* resctrl takes any number of MiB/s, and crun checks that it reads back. */
	schemata->excess_mb = min_t(u64, div_u64(tenths + whole - 1, whole), NO_LIMIT_MBPS);
	return true;
}

/* @name is the one that the user chose for @resource. */
static int parse_budget(char *text, const char *name, enum apmu_resource resource,
			const struct apmu_schemata_syntax *syntax, struct apmu_schemata *schemata,
			char *why)
{
	const struct apmu_range *range = &syntax->limits.budgets[resource];
	bool in_percent = cut_unit(text, "%"), in_mib = !in_percent && cut_unit(text, "MiB/s");
	u32 *budget = &schemata->values[resource];

	if (in_percent && resource != APMU_RESOURCE_ACT)
		return apmu_refuse(why, -EINVAL, "%s is in MiB/s; for a percentage use %s.", name,
				   name_in_view(APMU_RESOURCE_ACT, syntax->view));
	if (in_mib && resource == APMU_RESOURCE_ACT)
		return apmu_refuse(why, -EINVAL, "%s is in percent here; for MiB/s use %s.", name,
				   name_in_view(APMU_RESOURCE_MB, syntax->view));

	if (resource == APMU_RESOURCE_MB)
		schemata->excess_mb = 0;
	if (!strcasecmp(text, "max") ||
	    (!in_percent && is_unlimited(text, name, resource, syntax, schemata))) {
		*budget = APMU_NO_BUDGET;
		return 0;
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

/* Takes "RESOURCE:0=VALUE" and "RESOURCE=VALUE". Returns the resource. */
static int parse_line(char *line, const struct apmu_schemata_syntax *syntax,
		      struct apmu_schemata *schemata, char *why)
{
	bool has_domain = line[strcspn(line, ":=")] == ':';
	char *typed = strim(strsep(&line, ":=")), *value;
	int resource, err;
	const char *name;

	if (!line)
		return apmu_refuse(why, -EINVAL, "'%.32s' is not of the form RESOURCE:0=VALUE.",
				   typed);

	resource = find_resource(typed, syntax, &name, why);
	if (resource < 0)
		return resource;

	value = strim(line);
	err = has_domain ? find_value(line, name, &value, why) : 0;
	if (err)
		return err;
	if (!value || !*value)
		return apmu_refuse(why, -EINVAL, "The value of %s is missing.", name);

	if (resource == APMU_RESOURCE_L3)
		err = parse_ways(value, syntax->limits.all_ways, &schemata->values[resource], why);
	else
		err = parse_budget(value, name, resource, syntax, schemata, why);

	return err ?: resource;
}

static bool starts_with_resource(const char *text)
{
	if (!isalpha(*text))
		return false;

	while (isalnum(*text))
		text++;
	text += strspn(text, " \t");
	return *text == ':' || *text == '=';
}

/* Gives each of the limits in a line such as "ACT=25, L3=f" a line of its own. */
static void break_lines(char *text)
{
	while (*text) {
		size_t gap = strspn(text, SEPARATORS);

		if (starts_with_resource(text + gap))
			memset(text, '\n', gap);
		text += gap ?: 1;
	}
}

/* The filesystem shows one bandwidth, so a write of it also lifts that of the other unit. */
static void lift_hidden_unit(struct apmu_schemata *schemata, enum apmu_view view, unsigned int seen)
{
	enum apmu_resource shown = mounted_bandwidth(view);
	enum apmu_resource hidden = shown == APMU_RESOURCE_MB ? APMU_RESOURCE_ACT :
								APMU_RESOURCE_MB;

	if (view != APMU_VIEW_SYSFS && seen & (1U << shown) && !(seen & (1U << hidden)))
		schemata->values[hidden] = APMU_NO_BUDGET;
}

int apmu_schemata_parse(char *text, const struct apmu_schemata_syntax *syntax,
			struct apmu_schemata *schemata, char *why)
{
	struct apmu_schemata staged = *schemata;
	unsigned int seen = 0;
	int nr_budgets = 0;
	char *line;

	break_lines(text);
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

	lift_hidden_unit(&staged, syntax->view, seen);
	*schemata = staged;
	return nr_budgets;
}

/* resctrl's clients read only integers. Rounding up keeps a budget at or above min_bandwidth. */
static u32 mounted_value(const struct apmu_schemata *schemata, enum apmu_view view)
{
	u32 budget = schemata->values[mounted_bandwidth(view)];

	if (budget != APMU_NO_BUDGET)
		return (budget - 1) / APMU_BUDGET_ONE + 1;
	if (view == APMU_VIEW_PERCENT)
		return NO_LIMIT_PERCENT;

	return schemata->excess_mb ?: NO_LIMIT_MBPS;
}

/* Each of these two returns the length of what it printed. */
static int print_ways(const struct apmu_schemata *schemata,
		      const struct apmu_schemata_syntax *syntax, char *text, size_t size)
{
	if (!syntax->limits.all_ways)
		return 0;

	return scnprintf(text, size, syntax->ways_in_decimal ? "L3:0=%u\n" : "L3:0=%x\n",
			 schemata->values[APMU_RESOURCE_L3]);
}

static int print_budget(const struct apmu_schemata *schemata, enum apmu_resource resource,
			char *text, size_t size)
{
	struct apmu_decimal budget = apmu_decimal(schemata->values[resource], APMU_BUDGET_ONE);

	return scnprintf(text, size, "%s:0=%s\n", apmu_resource_name(resource),
			 schemata->values[resource] == APMU_NO_BUDGET ? "max" : budget.text);
}

void apmu_schemata_print(const struct apmu_schemata *schemata,
			 const struct apmu_schemata_syntax *syntax, char *text)
{
	char *end = text + APMU_SCHEMATA_SIZE;

	/* Only resctrl's own lines: libvirt would take MBR or MBW for MB. */
	if (syntax->view != APMU_VIEW_SYSFS) {
		text += print_ways(schemata, syntax, text, end - text);
		scnprintf(text, end - text, "MB:0=%u\n", mounted_value(schemata, syntax->view));
		return;
	}

	for (int resource = 0; resource < APMU_NR_BANDWIDTHS; resource++)
		text += print_budget(schemata, resource, text, end - text);
	print_ways(schemata, syntax, text, end - text);
}
