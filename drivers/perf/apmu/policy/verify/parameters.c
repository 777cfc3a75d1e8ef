// SPDX-License-Identifier: GPL-2.0-only
/* The periods and parameters that a policy file accepts. */
#include "internal.h"

int apmu_image_check_period(const struct apmu_image *image, u32 period, char *why)
{
	const struct apmu_image_header *header = image->header;
	u32 least = max(header->min_period, APMU_MIN_PERIOD);

	if (!header->hooks[APMU_HOOK_PERIOD]) {
		if (!period)
			return 0;
		return apmu_refuse(why, -EINVAL,
				   "Policy %s has no period hook, so it takes no period.",
				   header->name);
	}
	if (period < least || period > APMU_MAX_PERIOD)
		return apmu_refuse(why, -ERANGE,
				   "Policy %s needs a period of %u to %u cycles, not %u.",
				   header->name, least, APMU_MAX_PERIOD, period);
	return 0;
}

static int check_range(const struct apmu_image_field *field, u64 value, char *why)
{
	if (value - field->min <= field->max - field->min)
		return 0;
	if (field->flags & APMU_FIELD_SIGNED)
		return apmu_refuse(why, -ERANGE, "Parameter %s takes %lld to %lld, not %lld.",
				   field->name, (s64)field->min, (s64)field->max, (s64)value);
	return apmu_refuse(why, -ERANGE, "Parameter %s takes %llu to %llu, not %llu.",
			   field->name, field->min, field->max, value);
}

static int find_param(const struct apmu_image *image, const struct apmu_param *param, char *why)
{
	if (!apmu_is_name(param->name))
		return apmu_refuse(why, -EINVAL, "A parameter has a malformed name.");

	for (unsigned int i = 0; i < image->nr_fields; i++) {
		const struct apmu_image_field *field = &image->fields[i];

		if (field->kind == APMU_FIELD_PARAM && !strcasecmp(field->name, param->name))
			return check_range(field, param->value, why) ?: (int)i;
	}
	return apmu_refuse(why, -EINVAL, "Policy %s has no parameter %s.", image->header->name,
			   param->name);
}

/* Check @params, and give the index in &apmu_image.fields of each. */
int apmu_image_find_params(const struct apmu_image *image, const struct apmu_param *params,
			   unsigned int nr_params, u8 fields[APMU_MAX_FIELDS], char *why)
{
	for (unsigned int i = 0; i < nr_params; i++) {
		int field = find_param(image, &params[i], why);

		if (field < 0)
			return field;
		/* No field is stored twice, which also keeps @fields from overflowing. */
		if (memchr(fields, field, i))
			return apmu_refuse(why, -EINVAL, "Parameter %s is given twice.",
					   params[i].name);
		fields[i] = field;
	}
	return 0;
}
