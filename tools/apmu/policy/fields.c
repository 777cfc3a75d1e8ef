// SPDX-License-Identifier: GPL-2.0-only
#include "common/device.h"
#include "policy/fields.h"

json_object *value_to_json(const struct apmu_image_field *field, uint64_t value)
{
	return field->flags & APMU_FIELD_SIGNED ? json_object_new_int64(value) :
						  json_object_new_uint64(value);
}

json_object *field_to_json(const struct apmu_image_field *field, const void *data, size_t size)
{
	json_object *array = NULL;
	uint64_t value;

	for (unsigned int i = 0; !apmu_field_read(field, i, data, size, &value); i++) {
		if (field->count == 1)
			return value_to_json(field, value);
		array = array ?: json_object_new_array();
		append(array, value_to_json(field, value));
	}
	return array;
}

json_object *fields_to_json(const struct apmu_image *image, enum apmu_field_kind kind,
			    const void *data, size_t size)
{
	json_object *object = json_object_new_object();
	const struct apmu_image_field *field;

	for (unsigned int i = 0; (field = apmu_image_get_field(image, i)); i++) {
		json_object *value = field->kind == kind ? field_to_json(field, data, size) : NULL;

		if (value)
			put(object, field->name, value);
	}
	return object;
}

void print_pairs(const char *title, json_object *pairs)
{
	fputs(title, out);
	json_object_object_foreach(pairs, name, value)
		fprintf(out, " %s=%s", name, json_object_to_json_string_ext(value, 0));
	putc('\n', out);
}

void put_state(json_object *object, struct apmu_policy *policy, const struct apmu_image *image)
{
	static uint64_t data[APMU_MAX_IMAGE_SIZE / sizeof(uint64_t)];
	size_t size = apmu_image_get_header(image)->state.size;

	check(apmu_policy_snapshot(policy, 0, data, size));
	put(object, "params", fields_to_json(image, APMU_FIELD_PARAM, data, size));
	put(object, "state", fields_to_json(image, APMU_FIELD_STATE, data, size));
}

void print_state(json_object *object)
{
	json_object *params = json_object_object_get(object, "params");
	json_object *state = json_object_object_get(object, "state");

	if (json_object_object_length(params))
		print_pairs("Parameters:", params);
	if (json_object_object_length(state))
		print_pairs("State:", state);
}
