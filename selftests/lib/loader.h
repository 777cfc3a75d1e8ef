/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For tests in the guest: policies through the bare ioctls. Functions that
 * return int give a negative errno; the others end the test if they fail.
 */
#ifndef SELFTESTS_LOADER_H
#define SELFTESTS_LOADER_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include <linux/apmu.h>

#define ADDRESS(pointer)	((uintptr_t)(pointer))

/* Initialisers for a &struct apmu_load, or PARAMS() for a &struct apmu_update. */
#define LIST(member, type, ...)						\
	.member = ADDRESS(((type[]) { __VA_ARGS__ })),		\
	.nr_##member = sizeof((type[]) { __VA_ARGS__ }) / sizeof(type)
#define PARAMS(...)		LIST(params, struct apmu_param, __VA_ARGS__)
#define EVENTS(...)		LIST(events, struct apmu_event_spec, __VA_ARGS__)

#define LOAD(image, ...)	load_policy(image, (struct apmu_load){ __VA_ARGS__ })
#define UPDATE(fd, ...)		update_policy(fd, (struct apmu_update){ __VA_ARGS__ })

/* Expects a load or update to fail with @error and a sentence that contains @words. */
#define EXPECT_REFUSAL(call, error, words) \
	EXPECT_TRUE(is_refusal(call, error, words))

/* What the last load or update replied. */
extern uint32_t last_id;
extern char last_error[APMU_TEXT_SIZE];

/* Opens /dev/apmu0 at the first call. */
int apmu_device(void);
void close_apmu_device(void);
int try_ioctl(int fd, unsigned long request, void *arg);

/* A policy file, with room to grow. */
struct apmu_image_header *image_read(const char *path);
/* A policy whose code is @words of NOPs and a return, which is its start hook. */
struct apmu_image_header *image_of_size(uint32_t words, uint32_t state_size);
struct apmu_image_field *image_field(struct apmu_image_header *image, const char *name);

static inline void *image_part(struct apmu_image_header *image, struct apmu_image_part part)
{
	return (char *)image + part.offset;
}

/* Takes the address and size from @image, unless that is NULL. */
int load_policy(const struct apmu_image_header *image, struct apmu_load load);
int update_policy(int fd, struct apmu_update update);
int open_policy(uint32_t id);
int unload_policy(uint32_t id);
bool is_refusal(int result, int error, const char *words);

struct apmu_info device_info(void);
struct apmu_policy_status policy_status(int fd);
/* Element @index of the field @name of the state. */
uint64_t policy_value(int fd, struct apmu_image_header *image, const char *name, uint32_t index);
/* Returns the events that came within @ms. */
int policy_poll(int fd, short events, int ms);

/* No policy is listed, the PE is parked, and all counters and room are free. Logs what is not. */
bool everything_is_free(void);

#endif
