// SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
/* Loaded policies: their life, parameters, state and records. */
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "internal.h"

#define BUFFER_BYTES	16384

struct apmu_policy {
	int fd;
	uint32_t id;
	/* The records between these offsets of @buffer are still to be handed out. */
	size_t next, end;
	uint64_t buffer[BUFFER_BYTES / sizeof(uint64_t)];
};

/* Prefers the kernel's own sentence, where it gave one. */
static int explain(int result, const char *sentence)
{
	if (result < 0 && sentence[0])
		return libapmu_fail(-result, "%.*s", APMU_TEXT_SIZE, sentence);
	return result;
}

/* Options from an older program end early, and those from a newer one must end in zeroes. */
static int copy_options(struct apmu_load_options *to, const struct apmu_load_options *from)
{
	*to = (struct apmu_load_options){};
	if (!from)
		return 0;
	if (from->size < sizeof(from->size))
		return libapmu_fail(EINVAL, "the options have no size; use APMU_LOAD_OPTIONS()");
	for (size_t i = sizeof(*to); i < from->size; i++)
		if (((const char *)from)[i])
			return libapmu_fail(E2BIG, "the options need a newer libapmu than %s",
					    VERSION);
	memcpy(to, from, from->size < sizeof(*to) ? from->size : sizeof(*to));
	if (to->reserved || to->flags & APMU_LOAD_CHECK_ONLY)
		return libapmu_fail(EINVAL, "the options have a reserved bit set");
	return 0;
}

static int submit(struct apmu_device *device, const struct apmu_image *image,
		  const struct apmu_load_options *given, uint32_t flags, uint32_t *id)
{
	const struct apmu_image_header *header = apmu_image_get_header(image);
	struct apmu_load_options options;
	struct apmu_load request;
	int result = copy_options(&options, given);

	if (result)
		return result;
	request = (struct apmu_load){
		.image = (uintptr_t)header,
		.image_size = header->size,
		.events = (uintptr_t)options.events,
		.nr_events = options.nr_events,
		.params = (uintptr_t)options.params,
		.nr_params = options.nr_params,
		.throttle_cpus = options.throttle_cpus,
		.task = options.task,
		.period = options.period,
		.ring_records = options.ring_records,
		.flags = options.flags | flags,
	};
	result = libapmu_ioctl(apmu_device_fd(device), APMU_LOAD, &request, sizeof(request),
			       "load the policy");
	*id = request.id;
	return explain(result, request.error);
}

/* Comes before the descriptor, so that a detached policy is never left without a handle. */
static struct apmu_policy *allocate(void)
{
	struct apmu_policy *policy = malloc(sizeof(*policy));

	if (!policy)
		libapmu_fail(errno, "%m");
	return policy;
}

static struct apmu_policy *adopt(struct apmu_policy *policy, int fd)
{
	if (fd < 0) {
		free(policy);
		return NULL;
	}
	fcntl(fd, F_SETFL, O_NONBLOCK);
	policy->fd = fd;
	policy->next = 0;
	policy->end = 0;
	return policy;
}

struct apmu_policy *apmu_policy_load(struct apmu_device *device, const struct apmu_image *image,
				     const struct apmu_load_options *options)
{
	struct apmu_policy *policy = allocate();

	return policy ? adopt(policy, submit(device, image, options, 0, &policy->id)) : NULL;
}

int apmu_policy_check(struct apmu_device *device, const struct apmu_image *image,
		      const struct apmu_load_options *options)
{
	uint32_t id;

	return submit(device, image, options, APMU_LOAD_CHECK_ONLY, &id);
}

static int by_id(struct apmu_device *device, unsigned long request, uint32_t id, const char *action)
{
	struct apmu_policy_ref ref = { .id = id };
	int result = libapmu_ioctl(apmu_device_fd(device), request, &ref, sizeof(ref), action);

	if (result == -ENOENT)
		return libapmu_fail(ENOENT, "no policy has the id %u", id);
	return result;
}

struct apmu_policy *apmu_policy_open(struct apmu_device *device, uint32_t id)
{
	struct apmu_policy *policy = allocate();

	if (!policy)
		return NULL;
	policy->id = id;
	return adopt(policy, by_id(device, APMU_OPEN, id, "open the policy"));
}

int apmu_policy_unload(struct apmu_device *device, uint32_t id)
{
	return by_id(device, APMU_UNLOAD, id, "unload the policy");
}

void apmu_policy_close(struct apmu_policy *policy)
{
	if (policy)
		close(policy->fd);
	free(policy);
}

uint32_t apmu_policy_id(const struct apmu_policy *policy)
{
	return policy->id;
}

int apmu_policy_fd(const struct apmu_policy *policy)
{
	return policy->fd;
}

int apmu_policy_get_status(struct apmu_policy *policy, struct apmu_policy_status *status,
			   size_t size)
{
	memset(status, 0, size);
	return libapmu_ioctl(policy->fd, APMU_POLICY_STATUS, status, size, "query the policy");
}

int apmu_policy_update(struct apmu_policy *policy, const struct apmu_param *params,
		       unsigned int nr_params, uint32_t period)
{
	struct apmu_update update = {
		.params = (uintptr_t)params,
		.nr_params = nr_params,
		.period = period,
	};

	return explain(libapmu_ioctl(policy->fd, APMU_POLICY_UPDATE, &update, sizeof(update),
				     "update the policy"), update.error);
}

int apmu_policy_snapshot(struct apmu_policy *policy, size_t offset, void *data, size_t size)
{
	struct apmu_snapshot snapshot = { .data = (uintptr_t)data, .offset = offset, .size = size };

	if (snapshot.offset != offset || snapshot.size != size)
		return libapmu_fail(EINVAL, "the snapshot lies outside the policy's state");
	return libapmu_ioctl(policy->fd, APMU_POLICY_SNAPSHOT, &snapshot, sizeof(snapshot),
			     "read the policy's state");
}

int apmu_policy_inspect(struct apmu_policy *policy, struct apmu_inspect *inspect, size_t size)
{
	return libapmu_ioctl(policy->fd, APMU_POLICY_INSPECT, inspect, size, "inspect the policy");
}

struct apmu_image *apmu_policy_get_image(struct apmu_policy *policy)
{
	void *file = malloc(APMU_MAX_IMAGE_SIZE);
	struct apmu_inspect inspect = { .image = (uintptr_t)file,
					.image_size = APMU_MAX_IMAGE_SIZE };
	struct apmu_image *image = NULL;

	if (!file)
		libapmu_fail(errno, "%m");
	else if (!apmu_policy_inspect(policy, &inspect, sizeof(inspect)))
		image = apmu_image_from_memory(file, inspect.image_size);
	free(file);
	return image;
}

int apmu_policy_get_events(struct apmu_policy *policy, struct apmu_event_spec *specs,
			   unsigned int max)
{
	struct apmu_inspect inspect = { .events = (uintptr_t)specs, .nr_events = max };

	return apmu_policy_inspect(policy, &inspect, sizeof(inspect)) ?: (int)inspect.nr_events;
}

int apmu_policy_stop(struct apmu_policy *policy)
{
	return libapmu_ioctl(policy->fd, APMU_POLICY_STOP, NULL, 0, "stop the policy");
}

static long long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

int apmu_policy_read(struct apmu_policy *policy, const struct apmu_record **record, int timeout_ms)
{
	struct pollfd readable = { .fd = policy->fd, .events = POLLIN };
	long long deadline = timeout_ms > 0 ? now_ms() + timeout_ms : 0;

	while (policy->next >= policy->end) {
		ssize_t size = read(policy->fd, policy->buffer, sizeof(policy->buffer));

		if (!size)
			return 0;
		if (size > 0) {
			policy->next = 0;
			policy->end = size;
		} else if (errno != EAGAIN || !timeout_ms || poll(&readable, 1, timeout_ms) <= 0) {
			return libapmu_fail(errno, "cannot read a record: %m");
		} else if (timeout_ms > 0) {
			/* What poll() saw may be overwritten before it is read, every time. */
			long long left = deadline - now_ms();

			timeout_ms = left > 0 ? left : 0;
		}
	}
	*record = (void *)policy->buffer + policy->next;
	policy->next += APMU_RECORD_BYTES((*record)->size);
	return 1;
}
