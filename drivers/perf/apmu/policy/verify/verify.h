/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Checking a policy file: its structure, its instructions and, if it is sandboxed,
 * that it cannot leave the sandbox. This folder calls nothing else in the driver,
 * so the SDK and the fuzzers build it for the host.
 */
#ifndef APMU_VERIFY_H
#define APMU_VERIFY_H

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
 * @lines: its line table
 * @nr_lines: how many entries that has; without any, @lines must not be read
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
	const struct apmu_image_lines *lines;
	unsigned int nr_lines;
	unsigned int min_events;
	unsigned int max_events;
};

int apmu_image_check_size(size_t size, char *why);
int apmu_image_parse(struct apmu_image *image, const void *file, size_t size, char *why);
int apmu_image_check_period(const struct apmu_image *image, u32 period, char *why);
int apmu_image_find_params(const struct apmu_image *image, const struct apmu_param *params,
			   unsigned int nr_params, u8 fields[APMU_MAX_FIELDS], char *why);
const char *apmu_hook_name(unsigned int hook);

/* The source line of the instruction at @pc, an offset in the file, or 0. */
u32 apmu_image_line(const struct apmu_image *image, u32 pc);

/* Prints "0x1f4 (bursts.c:27)", or "0x1f4" if @line is 0. Returns @place. */
#define APMU_PLACE_SIZE		(APMU_NAME_SIZE + 24)
const char *apmu_image_place(const struct apmu_image *image, u32 pc, u32 line,
			     char place[APMU_PLACE_SIZE]);

/* The time limit of a sandboxed policy's hook, in cycles. */
static inline u32 apmu_image_limit(const struct apmu_image *image, unsigned int hook)
{
	return image->header->limits[hook] ?: APMU_DEFAULT_LIMIT(hook);
}

#endif /* APMU_VERIFY_H */
