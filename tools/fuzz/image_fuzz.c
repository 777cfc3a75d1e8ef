// SPDX-License-Identifier: GPL-2.0-only
/* The policy file's parser, and what the rest of the driver takes on trust from it. */
#include "../pe/sdk/checker.h"

/* A refusal is one whole sentence that is safe to print. */
static void check_outcome(int err, const char *why)
{
	if (!err)
		return;

	assert(isupper(why[0]) && why[strlen(why) - 1] == '.');
	for (; *why; why++)
		assert(isascii(*why) && isprint(*why));
}

static void use_params(const struct apmu_image *image, char *why)
{
	struct apmu_param params[APMU_MAX_FIELDS];
	unsigned int nr_params = 0;
	u8 fields[APMU_MAX_FIELDS];
	int err;

	for (unsigned int i = 0; i < image->nr_fields; i++) {
		if (image->fields[i].kind == APMU_FIELD_RECORD)
			continue;
		memcpy(params[nr_params].name, image->fields[i].name, APMU_NAME_SIZE);
		params[nr_params++].value = image->header->period;
	}

	err = apmu_image_find_params(image, params, nr_params, fields, why);
	check_outcome(err, why);
	for (unsigned int i = 0; !err && i < nr_params; i++) {
		const struct apmu_image_field *field = &image->fields[fields[i]];

		assert((u64)field->offset + field->size <= image->header->state.size);
		assert(field->size <= sizeof(params[i].value));
	}
}

static void use(const struct apmu_image *image, size_t size, char *why)
{
	const struct apmu_image_header *header = image->header;
	const void *end = (const void *)header + size;

	assert(image->code + header->code.size <= end);
	assert(image->state + header->state.size <= end);
	assert((const void *)(image->events + image->nr_events) <= end);
	assert(image->nr_events <= APMU_MAX_EVENTS && image->max_events <= APMU_MAX_EVENTS);
	for (unsigned int hook = 0; hook < APMU_NR_HOOKS; hook++)
		assert(!header->hooks[hook] ||
		       header->hooks[hook] - header->code.offset < header->code.size);

	check_outcome(apmu_image_check_period(image, header->period, why), why);
	use_params(image, why);
}

int fuzz_input(const uint8_t *data, size_t size)
{
	char why[APMU_TEXT_SIZE] = "";
	struct apmu_image image;
	int err = apmu_image_parse(&image, data, size, why);

	check_outcome(err, why);
	if (!err)
		use(&image, size, why);
	return 0;
}
