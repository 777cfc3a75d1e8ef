// SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
/* Policy files. The kernel judges them; this checks only what it reads itself. */
#include <ctype.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#define SUFFIX	".apmu"

struct apmu_image {
	struct apmu_image_header header;
	/* The rest of the file follows. */
};

const struct apmu_image_header *apmu_image_get_header(const struct apmu_image *image)
{
	return &image->header;
}

const struct apmu_image_field *apmu_image_get_field(const struct apmu_image *image,
						    unsigned int index)
{
	const struct apmu_image_field *fields;

	if (index >= image->header.fields.size / sizeof(*fields))
		return NULL;
	fields = (const void *)image + image->header.fields.offset;
	return &fields[index];
}

static bool is_terminated(const char name[APMU_NAME_SIZE])
{
	return memchr(name, 0, APMU_NAME_SIZE);
}

/* Returns NULL, or what is wrong with the image. */
static const char *find_flaw(const struct apmu_image *image, size_t size)
{
	const struct apmu_image_header *header = &image->header;
	const struct apmu_image_field *field;

	if (size >= 4 && !memcmp(image, "\177ELF", 4))
		return "is an ELF file; load the " SUFFIX " file that policy.mk makes";
	if (size < sizeof(*header) || header->magic != APMU_IMAGE_MAGIC)
		return "is not a compiled policy";
	if (header->size != size)
		return "is cut short or has bytes added: its header gives another size";
	if (!is_terminated(header->name))
		return "has a name without an end";
	if (header->fields.offset % 8 ||
	    (uint64_t)header->fields.offset + header->fields.size > size)
		return "has a misplaced table of fields";
	for (unsigned int i = 0; (field = apmu_image_get_field(image, i)); i++)
		if (!is_terminated(field->name) || (field->size != 4 && field->size != 8))
			return "has a malformed field";
	return NULL;
}

static struct apmu_image *copy_image(const char *what, const void *data, size_t size)
{
	struct apmu_image *image;
	const char *flaw;

	if (size > APMU_MAX_IMAGE_SIZE) {
		libapmu_fail(E2BIG, "%s is larger than the %d bytes that a policy may have", what,
			     APMU_MAX_IMAGE_SIZE);
		return NULL;
	}
	image = calloc(1, sizeof(*image) + size);
	if (!image) {
		libapmu_fail(errno, "%m");
		return NULL;
	}
	memcpy(image, data, size);

	flaw = find_flaw(image, size);
	if (!flaw)
		return image;
	free(image);
	libapmu_fail(ENOEXEC, "%s %s", what, flaw);
	return NULL;
}

struct apmu_image *apmu_image_from_memory(const void *data, size_t size)
{
	return copy_image("the image", data, size);
}

static bool is_path(const char *name)
{
	const char *dot = strrchr(name, '.');

	return strchr(name, '/') || (dot && !strcasecmp(dot, SUFFIX));
}

struct apmu_image *apmu_image_open(const char *name)
{
	void *data = malloc(APMU_MAX_IMAGE_SIZE + 1);
	struct apmu_image *image = NULL;
	const char *path = name;
	char shipped[PATH_MAX];
	ssize_t size;

	if (!is_path(name)) {
		snprintf(shipped, sizeof(shipped), FIRMWAREDIR "/%s" SUFFIX, name);
		for (char *c = strrchr(shipped, '/'); *c; c++)
			*c = tolower((unsigned char)*c);
		path = shipped;
	}

	size = data ? libapmu_read_file(path, data, APMU_MAX_IMAGE_SIZE + 1) : -ENOMEM;
	if (size >= 0)
		image = copy_image(path, data, size);
	else if (size == -ENOENT && path == shipped)
		libapmu_fail(ENOENT, "%s has no policy '%s'; for a file of that name, write ./%s",
			     FIRMWAREDIR, name, name);
	else
		libapmu_fail(-size, "cannot read %s: %m", path);
	free(data);
	return image;
}

void apmu_image_close(struct apmu_image *image)
{
	free(image);
}

const struct apmu_image_field *apmu_image_find_field(const struct apmu_image *image,
						     enum apmu_field_kind kind, const char *name)
{
	const struct apmu_image_field *field;

	for (unsigned int i = 0; (field = apmu_image_get_field(image, i)); i++)
		if (field->kind == kind && !strcasecmp(field->name, name))
			return field;
	libapmu_fail(ENOENT, "policy %s has no such field as '%s'", image->header.name, name);
	return NULL;
}

int apmu_field_read(const struct apmu_image_field *field, unsigned int element,
		    const void *data, size_t size, uint64_t *value)
{
	uint64_t offset = field->offset + (uint64_t)element * field->size;

	if (element >= field->count || field->size > sizeof(*value) || offset + field->size > size)
		return libapmu_fail(ERANGE, "the data has no element %u of '%s'", element,
				    field->name);
	/* The PE and the host are both little-endian. */
	*value = 0;
	memcpy(value, data + offset, field->size);
	if (field->flags & APMU_FIELD_SIGNED && field->size == sizeof(int32_t))
		*value = (int32_t)*value;
	return 0;
}
