/* SPDX-License-Identifier: GPL-2.0-only */
/* Checking a policy file. This knows no device, so that it can be fuzzed on any host. */
#ifndef APMU_IMAGE_H
#define APMU_IMAGE_H

#include <linux/apmu.h>

/* A shorter period would leave the runtime no time for anything else. */
#define APMU_MIN_PERIOD		500U
/* The runtime compares times as signed 32-bit differences. */
#define APMU_MAX_PERIOD		0x40000000U

/**
 * struct apmu_image - a policy file that has been checked, and its parts
 * @header: the start of the file
 * @code: &apmu_image_header.code
 * @state: &apmu_image_header.state
 * @events: its own events
 * @nr_events: how many
 * @fields: its named fields
 * @nr_fields: how many
 * @min_events: the fewest events that a load may give it
 * @max_events: the most
 */
struct apmu_image {
	const struct apmu_image_header *header;
	const void *code;
	const void *state;
	const struct apmu_event_spec *events;
	unsigned int nr_events;
	const struct apmu_image_field *fields;
	unsigned int nr_fields;
	unsigned int min_events;
	unsigned int max_events;
};

int apmu_image_check_size(size_t size, char *why);
int apmu_image_parse(struct apmu_image *image, const void *file, size_t size, char *why);
int apmu_image_check_period(const struct apmu_image *image, u32 period, char *why);
int apmu_image_find_params(const struct apmu_image *image, const struct apmu_param *params,
			   unsigned int nr_params, u8 fields[APMU_MAX_FIELDS], char *why);
int apmu_screen_code(const struct apmu_image *image, char *why);
const char *apmu_hook_name(unsigned int hook);

#endif /* APMU_IMAGE_H */
