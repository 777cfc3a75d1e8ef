// SPDX-License-Identifier: GPL-2.0-only
/* The structure of a policy file: its header, its parts and its fields. */
#include "internal.h"

/* Names end up in logs, sysfs and other people's terminals. */
bool apmu_is_name(const char name[APMU_NAME_SIZE])
{
	size_t length = strnlen(name, APMU_NAME_SIZE);

	if (!length || length == APMU_NAME_SIZE)
		return false;

	for (size_t i = 0; i < length; i++)
		if (!isascii(name[i]) || !(isalnum(name[i]) || strchr("_-.", name[i])))
			return false;
	return true;
}

int apmu_image_check_size(size_t size, char *why)
{
	if (size > APMU_MAX_IMAGE_SIZE)
		return apmu_refuse(why, -EFBIG, "The image has %zu bytes, and the limit is %d.",
				   size, APMU_MAX_IMAGE_SIZE);
	return 0;
}

static bool has_unknown_words(const struct apmu_image_header *header)
{
	size_t spare = (APMU_IMAGE_HOOKS - APMU_NR_HOOKS) * sizeof(u32);
	size_t known = header->abi == 1 ? offsetof(struct apmu_image_header, lines) :
		       header->sandbox ? offsetof(struct apmu_image_header, limits[APMU_NR_HOOKS]) :
					 offsetof(struct apmu_image_header, limits);

	return header->flags & ~(APMU_IMAGE_THROTTLES | APMU_IMAGE_MAY_THROTTLE) ||
	       header->sandbox > APMU_IMAGE_SANDBOXED ||
	       memchr_inv(&header->hooks[APMU_NR_HOOKS], 0, spare) ||
	       memchr_inv((const void *)header + known, 0, sizeof(*header) - known);
}

static int check_identity(const struct apmu_image_header *header, size_t size, char *why)
{
	if (size < offsetofend(struct apmu_image_header, abi) || header->magic != APMU_IMAGE_MAGIC)
		return apmu_refuse(why, -ENOEXEC, "This is not a compiled policy.");
	if (!header->abi || header->abi > APMU_IMAGE_ABI)
		return apmu_refuse(why, -EOPNOTSUPP,
				   "The image is for policy ABI %u, and this driver knows up to %d.",
				   header->abi, APMU_IMAGE_ABI);
	if (size < sizeof(*header))
		return apmu_refuse(why, -ENOEXEC, "The image ends within its header.");
	if (header->size != size)
		return apmu_refuse(why, -ENOEXEC,
				   "The image has %zu bytes, but its header says %u.",
				   size, header->size);
	if (has_unknown_words(header))
		return apmu_refuse(why, -EOPNOTSUPP,
				   "The image uses a flag, hook or field that this driver does not know.");
	if (!apmu_is_name(header->name))
		return apmu_refuse(why, -ENOEXEC,
				   "A policy's name is 1 to %d letters, digits, '_', '-' and '.'.",
				   APMU_NAME_SIZE - 1);
	return 0;
}

static int locate_parts(struct apmu_image *image, char *why)
{
	const struct apmu_image_header *header = image->header;
	const void *file = header;
	const struct {
		const char *name;
		struct apmu_image_part at;
		u32 unit;
		u32 max_units;
	} parts[] = {
		{ "code", header->code, sizeof(u32), U32_MAX },
		{ "state", header->state, sizeof(u32), U32_MAX },
		{ "event list", header->events, sizeof(*image->events), APMU_MAX_EVENTS },
		{ "field list", header->fields, sizeof(*image->fields), APMU_MAX_FIELDS },
		{ "line table", header->lines, sizeof(struct apmu_image_line), U32_MAX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		struct apmu_image_part at = parts[i].at;

		if ((u64)at.offset + at.size > header->size ||
		    (at.size && at.offset < sizeof(*header)))
			return apmu_refuse(why, -ENOEXEC, "The image's %s lies outside its body.",
					   parts[i].name);
		if (at.offset % 8 || at.size % parts[i].unit)
			return apmu_refuse(why, -ENOEXEC, "The image's %s is misaligned.",
					   parts[i].name);
		if (at.size / parts[i].unit > parts[i].max_units)
			return apmu_refuse(why, -ENOEXEC,
					   "The image's %s has more than %u entries.",
					   parts[i].name, parts[i].max_units);

		for (size_t j = 0; j < i; j++)
			if (max(at.offset, parts[j].at.offset) <
			    min(at.offset + at.size, parts[j].at.offset + parts[j].at.size))
				return apmu_refuse(why, -ENOEXEC, "The image's %s overlaps its %s.",
						   parts[i].name, parts[j].name);
	}

	image->code = file + header->code.offset;
	image->state = file + header->state.offset;
	image->events = file + header->events.offset;
	image->nr_events = header->events.size / sizeof(*image->events);
	image->fields = file + header->fields.offset;
	image->nr_fields = header->fields.size / sizeof(*image->fields);
	return 0;
}

static int locate_lines(struct apmu_image *image, char *why)
{
	struct apmu_image_part part = image->header->lines;

	image->lines = (const void *)image->header + part.offset;
	image->nr_lines = 0;
	if (!part.size)
		return 0;
	if (part.size < sizeof(*image->lines) || !apmu_is_name(image->lines->source))
		return apmu_refuse(why, -ENOEXEC, "The image's line table names no source file.");

	image->nr_lines = (part.size - sizeof(*image->lines)) / sizeof(image->lines->entries[0]);
	return 0;
}

static int check_limits(struct apmu_image *image, char *why)
{
	const struct apmu_image_header *header = image->header;
	bool as_listed = !header->min_events && !header->max_events;

	image->min_events = as_listed ? image->nr_events : header->min_events;
	image->max_events = as_listed ? image->nr_events : header->max_events;
	if (image->min_events > image->max_events || image->max_events > APMU_MAX_EVENTS)
		return apmu_refuse(why, -ENOEXEC,
				   "The image takes %u to %u events, which is no range within 0 to %d.",
				   image->min_events, image->max_events, APMU_MAX_EVENTS);
	if (header->record_size > APMU_MAX_RECORD_SIZE)
		return apmu_refuse(why, -ENOEXEC,
				   "The image's records have %u bytes, and the limit is %d.",
				   header->record_size, APMU_MAX_RECORD_SIZE);
	if (!memchr_inv(header->hooks, 0, sizeof(header->hooks)))
		return apmu_refuse(why, -ENOEXEC, "The image has no hooks.");

	for (unsigned int hook = 0; hook < APMU_NR_HOOKS; hook++)
		if (header->limits[hook] > APMU_MAX_LIMIT)
			return apmu_refuse(why, -ENOEXEC,
					   "The %s hook asks for %u cycles, and the limit is %u.",
					   apmu_hook_name(hook), header->limits[hook],
					   APMU_MAX_LIMIT);
	return 0;
}

static bool has_possible_range(const struct apmu_image_field *field)
{
	bool is_wide = field->size == sizeof(u64);
	s64 least = field->min, greatest = field->max;

	if (field->flags & APMU_FIELD_SIGNED)
		return least <= greatest &&
		       (is_wide || (least == (s32)least && greatest == (s32)greatest));
	return field->min <= field->max && (is_wide || field->max <= U32_MAX);
}

static int check_field(const struct apmu_image *image, const struct apmu_image_field *field,
		       char *why)
{
	bool in_record = field->kind == APMU_FIELD_RECORD;
	u32 room = in_record ? image->header->record_size : image->header->state.size;

	if (!apmu_is_name(field->name))
		return apmu_refuse(why, -ENOEXEC, "A field of the image has a malformed name.");
	if (field->kind < APMU_FIELD_PARAM || field->kind > APMU_FIELD_RECORD ||
	    field->flags & ~APMU_FIELD_SIGNED ||
	    memchr_inv(field->reserved, 0, sizeof(field->reserved)))
		return apmu_refuse(why, -EOPNOTSUPP,
				   "Field %s is of a kind that this driver does not know.",
				   field->name);
	if ((field->size != sizeof(u32) && field->size != sizeof(u64)) || field->offset % 4 ||
	    !field->count || (field->kind == APMU_FIELD_PARAM && field->count > 1))
		return apmu_refuse(why, -ENOEXEC,
				   "Field %s is not an aligned 32- or 64-bit integer.",
				   field->name);
	if (field->offset + (u64)field->size * field->count > room)
		return apmu_refuse(why, -ENOEXEC, "Field %s lies outside the %s.", field->name,
				   in_record ? "record" : "state");
	if (!has_possible_range(field))
		return apmu_refuse(why, -ENOEXEC, "Field %s has an impossible range.", field->name);

	for (const struct apmu_image_field *other = image->fields; other < field; other++)
		if (other->kind == field->kind && !strcasecmp(other->name, field->name))
			return apmu_refuse(why, -ENOEXEC, "The image has two fields named %s.",
					   field->name);
	return 0;
}

/**
 * apmu_image_parse() - check the whole of a policy file
 * @image: filled in with pointers into @file
 * @file: aligned to 8 bytes
 * @size: of @file
 * @why: for a refusal
 *
 * That includes verifying its code, if it says that it is sandboxed.
 * Its events are left to the event layer, and whether it fits to the caller.
 *
 * Return: 0, -EFBIG, -ENOEXEC if it is malformed, -EOPNOTSUPP if it needs a newer
 * driver, or -ENOMEM.
 */
int apmu_image_parse(struct apmu_image *image, const void *file, size_t size, char *why)
{
	int err;

	image->header = file;
	err = apmu_image_check_size(size, why) ?: check_identity(file, size, why) ?:
	      locate_parts(image, why) ?: locate_lines(image, why) ?: check_limits(image, why);

	for (unsigned int i = 0; !err && i < image->nr_fields; i++)
		err = check_field(image, &image->fields[i], why);
	if (!err)
		err = apmu_screen_code(image, why);
	if (!err && image->header->sandbox)
		err = apmu_verify_sandbox(image, why);
	return err;
}
