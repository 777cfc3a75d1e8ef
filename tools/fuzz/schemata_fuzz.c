// SPDX-License-Identifier: GPL-2.0-only
/* Feeds the driver's schemata parser, and checks what it promises of any text. */
#include "budget/limits.c"
#include "resctrl/schemata.c"

/* Each input is tried in every view. */
static struct apmu_schemata_syntax syntax = {
	.limits.budgets = {
		[APMU_RESOURCE_ACT] = { APMU_BUDGET_ONE, 500, 10000 },
		[APMU_RESOURCE_MB] = { APMU_BUDGET_ONE, 1, U32_MAX },
		[APMU_RESOURCE_MBR] = { APMU_BUDGET_ONE, 153, 1525878 },
		[APMU_RESOURCE_MBW] = { APMU_BUDGET_ONE, 153, 1525878 },
	},
	.limits.all_ways = 0xffff,
};

static const struct apmu_schemata before = {
	.values = { 2500, APMU_NO_BUDGET, 700, APMU_NO_BUDGET, 0xff },
};

static bool same(const struct apmu_schemata *a, const struct apmu_schemata *b)
{
	return !memcmp(a, b, sizeof(*a));
}

/* From a copy that is just long enough, so that a step past its end is seen. */
static int parse(const char *text, size_t size, struct apmu_schemata *schemata)
{
	char *copy = strndup(text, size), why[APMU_TEXT_SIZE] = "";
	int result;

	*schemata = before;
	result = apmu_schemata_parse(copy, &syntax, schemata, why);
	free(copy);

	/* A refusal is one whole sentence, and changes nothing. */
	if (result < 0)
		assert(result == -EINVAL && *why && why[strlen(why) - 1] == '.' &&
		       same(schemata, &before));
	return result;
}

static void check_ranges(const struct apmu_schemata *schemata)
{
	u32 ways = schemata->values[APMU_RESOURCE_L3];

	for (int i = 0; i < APMU_NR_BANDWIDTHS; i++)
		assert(schemata->values[i] == APMU_NO_BUDGET ||
		       (schemata->values[i] >= syntax.limits.budgets[i].min &&
			schemata->values[i] <= syntax.limits.budgets[i].max));
	assert(ways && !(ways & ~syntax.limits.all_ways));
}

/* All that resctrl's clients can parse: a mask, and a whole number of at least the least. */
static void check_mounted_text(const char *text, const struct apmu_schemata *schemata)
{
	const struct apmu_range *range = &syntax.limits.budgets[mounted_bandwidth(syntax.view)];
	unsigned long long number = strtoull(strrchr(text, '=') + 1, NULL, 10);
	char plain[APMU_SCHEMATA_SIZE];

	snprintf(plain, sizeof(plain), "L3:0=%x\nMB:0=%llu\n", schemata->values[APMU_RESOURCE_L3],
		 number);
	assert(!strcmp(text, plain) && number * range->one >= range->min);
}

/* sysfs shows all of a schemata. What the filesystem shows is at least taken back unchanged. */
static void check_reads_back(const struct apmu_schemata *schemata)
{
	char text[APMU_SCHEMATA_SIZE], again_text[APMU_SCHEMATA_SIZE];
	struct apmu_schemata again;

	apmu_schemata_print(schemata, &syntax, text);
	assert(parse(text, strlen(text), &again) >= 0);
	apmu_schemata_print(&again, &syntax, again_text);
	assert(!strcmp(text, again_text));
	if (syntax.view == APMU_VIEW_SYSFS)
		assert(same(&again, schemata));
	else
		check_mounted_text(text, schemata);
}

/* The other letter case, CRLF, and spaces around every separator. */
static void check_retyped(const uint8_t *data, size_t size, int result,
			  const struct apmu_schemata *schemata)
{
	char *text = malloc(3 * size + 1), *end = text;
	struct apmu_schemata again;

	for (size_t i = 0; i < size && data[i]; i++) {
		if (data[i] == '\n')
			end = stpcpy(end, "\r\n");
		else if (strchr(":=;", data[i]))
			end = stpcpy(end, (char[]){ ' ', data[i], '\t', '\0' });
		else
			*end++ = isalpha(data[i]) && isascii(data[i]) ? data[i] ^ 0x20 : data[i];
	}
	assert(parse(text, end - text, &again) == result && same(&again, schemata));
	free(text);
}

int fuzz_input(const uint8_t *data, size_t size)
{
	for (syntax.view = APMU_VIEW_SYSFS; syntax.view <= APMU_VIEW_MBPS; syntax.view++) {
		struct apmu_schemata schemata;
		int result = parse((const char *)data, size, &schemata);

		check_ranges(&schemata);
		check_reads_back(&schemata);
		check_retyped(data, size, result, &schemata);
	}
	return 0;
}
