// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "loader.h"

#define INSN_NOP		0x00000013
#define INSN_RET		0x00008067
/* The runtime and the regulator have 8 KiB each. */
#define DRIVER_DSPM_SIZE	16384

uint32_t last_id;
char last_error[APMU_TEXT_SIZE];

static int device = -1;

int apmu_device(void)
{
	if (device < 0)
		device = open("/dev/apmu0", O_RDONLY | O_CLOEXEC);
	if (device < 0)
		err(1, "/dev/apmu0");
	return device;
}

void close_apmu_device(void)
{
	close(device);
	device = -1;
}

int try_ioctl(int fd, unsigned long request, void *arg)
{
	int result = ioctl(fd, request, arg);

	return result < 0 ? -errno : result;
}

static struct apmu_image_header *image_alloc(void)
{
	void *image = calloc(4, APMU_MAX_IMAGE_SIZE);

	if (!image)
		err(1, "calloc");
	return image;
}

struct apmu_image_header *image_read(const char *path)
{
	struct apmu_image_header *image = image_alloc();
	int fd = open(path, O_RDONLY);

	if (fd < 0 || read(fd, image, APMU_MAX_IMAGE_SIZE) < 0)
		err(1, "%s", path);
	close(fd);
	return image;
}

struct apmu_image_header *image_of_size(uint32_t words, uint32_t state_size)
{
	struct apmu_image_header *image = image_alloc();
	uint32_t state = sizeof(*image) + (words + 1) / 2 * 8;
	uint32_t *code = (uint32_t *)(image + 1);

	*image = (struct apmu_image_header){
		.magic = APMU_IMAGE_MAGIC,
		.abi = 1,
		.size = state + state_size,
		.name = "filler",
		.code = { sizeof(*image), words * 4 },
		.state = { state, state_size },
		.hooks[APMU_HOOK_START] = sizeof(*image),
	};
	while (--words)
		*code++ = INSN_NOP;
	*code = INSN_RET;
	return image;
}

struct apmu_image_field *image_field(struct apmu_image_header *image, const char *name)
{
	struct apmu_image_field *fields = image_part(image, image->fields);

	for (size_t i = 0; i < image->fields.size / sizeof(*fields); i++)
		if (!strcmp(fields[i].name, name))
			return &fields[i];
	errx(1, "policy %s has no field %s", image->name, name);
}

int load_policy(const struct apmu_image_header *image, struct apmu_load load)
{
	int result;

	if (image) {
		load.image = ADDRESS(image);
		load.image_size = image->size;
	}
	result = try_ioctl(apmu_device(), APMU_LOAD, &load);
	last_id = load.id;
	memcpy(last_error, load.error, sizeof(last_error));
	return result;
}

int update_policy(int fd, struct apmu_update update)
{
	int result = try_ioctl(fd, APMU_POLICY_UPDATE, &update);

	memcpy(last_error, update.error, sizeof(last_error));
	return result;
}

int open_policy(uint32_t id)
{
	return try_ioctl(apmu_device(), APMU_OPEN, &(struct apmu_policy_ref){ .id = id });
}

int unload_policy(uint32_t id)
{
	return try_ioctl(apmu_device(), APMU_UNLOAD, &(struct apmu_policy_ref){ .id = id });
}

bool is_refusal(int result, int error, const char *words)
{
	if (result == -error && strstr(last_error, words))
		return true;

	fprintf(stderr, "# got %d \"%s\", not %d \"%s\"\n", result, last_error, -error, words);
	return false;
}

struct apmu_info device_info(void)
{
	struct apmu_info info;

	if (ioctl(apmu_device(), APMU_GET_INFO, &info))
		err(1, "APMU_GET_INFO");
	return info;
}

struct apmu_policy_status policy_status(int fd)
{
	struct apmu_policy_status status;

	if (ioctl(fd, APMU_POLICY_STATUS, &status))
		err(1, "APMU_POLICY_STATUS");
	return status;
}

uint64_t policy_value(int fd, struct apmu_image_header *image, const char *name, uint32_t index)
{
	const struct apmu_image_field *field = image_field(image, name);
	uint64_t value = 0;
	struct apmu_snapshot snapshot = {
		.data = ADDRESS(&value),
		.offset = field->offset + index * field->size,
		.size = field->size,
	};

	if (ioctl(fd, APMU_POLICY_SNAPSHOT, &snapshot))
		err(1, "APMU_POLICY_SNAPSHOT of %s", name);
	return value;
}

int policy_poll(int fd, short events, int ms)
{
	struct pollfd waited = { .fd = fd, .events = events };

	return poll(&waited, 1, ms) < 0 ? -errno : waited.revents;
}

bool everything_is_free(void)
{
	struct apmu_policy_status status = {};
	int listed = try_ioctl(apmu_device(), APMU_NEXT_POLICY, &status);
	struct apmu_info info = device_info();

	if (listed == -ENOENT && !info.nr_policies && info.pe_state == APMU_PE_PARKED &&
	    info.free_counters == info.nr_counters &&
	    info.dspm_free == info.dspm_size - DRIVER_DSPM_SIZE)
		return true;

	fprintf(stderr, "# policy '%s', %u running, PE state %u, %u counters and %u of DSPM free\n",
		status.name, info.nr_policies, info.pe_state, info.free_counters, info.dspm_free);
	return false;
}
