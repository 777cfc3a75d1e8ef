/* SPDX-License-Identifier: GPL-2.0-only */
/* A policy's parameters, state and records, by the names that its file gives them. */
#ifndef APMU_FIELDS_H
#define APMU_FIELDS_H

#include "common/output.h"

struct json_object *value_to_json(const struct apmu_image_field *field, uint64_t value);
/* A record may be shorter than its fields, so these give only what @data has. */
struct json_object *field_to_json(const struct apmu_image_field *field, const void *data,
				  size_t size);
struct json_object *fields_to_json(const struct apmu_image *image, enum apmu_field_kind kind,
				   const void *data, size_t size);
void print_pairs(const char *title, json_object *pairs);

/* Adds the members "params" and "state", which print_state() prints. */
void put_state(json_object *object, struct apmu_policy *policy, const struct apmu_image *image);
void print_state(json_object *object);

#endif
