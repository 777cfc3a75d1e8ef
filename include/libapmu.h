/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * libapmu: set the APMU's budgets, and load policies on it. See libapmu(3).
 *
 * A function that fails returns NULL or a negative errno, sets errno, and
 * leaves a sentence for apmu_error(). Where a structure of <linux/apmu.h> is
 * followed by a size, pass its sizeof: the structure may grow.
 */
#ifndef LIBAPMU_H
#define LIBAPMU_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <linux/apmu.h>

#ifdef __cplusplus
extern "C" {
#endif

struct apmu_budget_change;
struct apmu_device;
struct apmu_image;
struct apmu_policy;

/* The library's version, as "MAJOR.MINOR.PATCH". */
const char *apmu_version(void);
/* Why this thread's last failed call failed. */
const char *apmu_error(void);

/* Opens /dev/apmu@index. */
struct apmu_device *apmu_device_open(unsigned int index);
void apmu_device_close(struct apmu_device *device);
int apmu_device_fd(const struct apmu_device *device);
int apmu_device_info(struct apmu_device *device, struct apmu_info *info, size_t size);
int apmu_device_counter(struct apmu_device *device, unsigned int index,
			struct apmu_counter_info *counter, size_t size);
/* Returns 1 and the status of the first policy with an id above @after, or 0. */
int apmu_device_next_policy(struct apmu_device *device, __u32 after,
			    struct apmu_policy_status *status, size_t size);
/* Returns a descriptor, of which each read() gives a &struct apmu_alert. */
int apmu_device_watch(struct apmu_device *device, struct apmu_threshold *threshold, size_t size);
/* Returns a descriptor to poll() for late jobs. @flags are APMU_JOBS_*. */
int apmu_device_watch_jobs(struct apmu_device *device, unsigned int flags);
/* Returns 1 and the next late job from that descriptor, or 0 if there is none now. */
int apmu_jobs_read(int fd, struct apmu_job *job, size_t size);

struct apmu_event_name {
	char text[APMU_TEXT_SIZE];
};

/**
 * apmu_events_parse() - encode events that are written as for "perf stat -e"
 * @pmu: whose names and terms to use, or NULL for "apmu"
 * @text: such as "apmu/mem_read,source=2/,llc_read_total"
 * @specs: gets the encodings
 * @names: gets a label for each event, or is NULL
 * @max: how many entries @specs and @names have
 *
 * Return: the number of events.
 */
int apmu_events_parse(const char *pmu, const char *text, struct apmu_event_spec *specs,
		      struct apmu_event_name *names, unsigned int max);

/* @name is a path if it has a '/' or ends in ".apmu", and otherwise a shipped policy. */
struct apmu_image *apmu_image_open(const char *name);
/* Keeps a copy of @data. */
struct apmu_image *apmu_image_from_memory(const void *data, size_t size);
void apmu_image_close(struct apmu_image *image);
/* The header is followed by the rest of the file. */
const struct apmu_image_header *apmu_image_get_header(const struct apmu_image *image);
/* Returns NULL after the last field. */
const struct apmu_image_field *apmu_image_get_field(const struct apmu_image *image,
						    unsigned int index);
const struct apmu_image_field *apmu_image_find_field(const struct apmu_image *image,
						     enum apmu_field_kind kind, const char *name);
/*
 * Reads one element of @field from @size bytes of a snapshot or of a record's data.
 * That of an APMU_FIELD_SIGNED field is extended to an int64_t.
 */
int apmu_field_read(const struct apmu_image_field *field, unsigned int element,
		    const void *data, size_t size, uint64_t *value);

/**
 * struct apmu_load_options - how to load a policy; all but @size may be 0
 * @size: of this structure, which may grow
 * @events: instead of the image's own
 * @params: values for named parameters
 * @nr_events: entries of @events
 * @nr_params: entries of @params
 * @throttle_cpus: as in &struct apmu_load
 * @task: likewise
 * @period: likewise
 * @ring_records: likewise
 * @flags: %APMU_LOAD_DETACH or 0
 * @reserved: zero
 */
struct apmu_load_options {
	size_t size;
	const struct apmu_event_spec *events;
	const struct apmu_param *params;
	__u32 nr_events;
	__u32 nr_params;
	__u64 throttle_cpus;
	__u64 task;
	__u32 period;
	__u32 ring_records;
	__u32 flags;
	__u32 reserved;
};

#define APMU_LOAD_OPTIONS(...)	{ .size = sizeof(struct apmu_load_options), __VA_ARGS__ }

/* @options may be NULL. The policy outlives @device and @image. */
struct apmu_policy *apmu_policy_load(struct apmu_device *device, const struct apmu_image *image,
				     const struct apmu_load_options *options);
/* Checks the image, events and parameters as a load does, and loads nothing. */
int apmu_policy_check(struct apmu_device *device, const struct apmu_image *image,
		      const struct apmu_load_options *options);
struct apmu_policy *apmu_policy_open(struct apmu_device *device, __u32 id);
int apmu_policy_unload(struct apmu_device *device, __u32 id);
/* Closing the last handle of a policy that is not detached unloads it. */
void apmu_policy_close(struct apmu_policy *policy);

__u32 apmu_policy_id(const struct apmu_policy *policy);
/* For poll(). After POLLIN, call apmu_policy_read() until it gives -EAGAIN. */
int apmu_policy_fd(const struct apmu_policy *policy);
int apmu_policy_get_status(struct apmu_policy *policy, struct apmu_policy_status *status,
			   size_t size);
/* Changes parameters and, unless it is 0, the period; then runs the update hook. */
int apmu_policy_update(struct apmu_policy *policy, const struct apmu_param *params,
		       unsigned int nr_params, __u32 period);
/* Copies @size bytes of the state from @offset, as they were between two hooks. */
int apmu_policy_snapshot(struct apmu_policy *policy, size_t offset, void *data, size_t size);
/* The APMU_POLICY_INSPECT ioctl, which gives an evicted policy's registers. */
int apmu_policy_inspect(struct apmu_policy *policy, struct apmu_inspect *inspect, size_t size);
/* The file that the policy was loaded from, for apmu_image_close(). */
struct apmu_image *apmu_policy_get_image(struct apmu_policy *policy);
/* Returns how many events the policy has. @specs has room for @max. */
int apmu_policy_get_events(struct apmu_policy *policy, struct apmu_event_spec *specs,
			   unsigned int max);
/* Runs the stop hook. Records, state and status can still be read. */
int apmu_policy_stop(struct apmu_policy *policy);

/**
 * apmu_policy_read() - take the next record
 * @policy: the policy
 * @record: gets a pointer that is valid until the next call
 * @timeout_ms: how long to wait; 0 not at all, and -1 without limit
 *
 * Return: 1, 0 once the policy has ended and no record is left, or -EAGAIN if
 * none came in time.
 */
int apmu_policy_read(struct apmu_policy *policy, const struct apmu_record **record,
		     int timeout_ms);

/*
 * Budgets. @index is the N of /sys/class/apmu/apmuN. @file is a path below the directory
 * of @group, or below resctrl/ itself if @group is NULL.
 */
#define APMU_DEFAULT_GROUP_NAME	"default"

/* Returns the text without its last newline, for free(). */
char *apmu_budget_read(unsigned int index, const char *group, const char *file);
/* For reading a file often: each pread() at offset 0 gives its present text. */
int apmu_budget_open(unsigned int index, const char *group, const char *file);
int apmu_budget_write(unsigned int index, const char *group, const char *file, const char *text);
/* Returns the names of all groups but the default one and then NULL, for one free(). */
char **apmu_budget_groups(unsigned int index);
/* Likewise, the monitoring groups of a control group. */
char **apmu_budget_monitors(unsigned int index, const char *group);
int apmu_budget_delete(unsigned int index, const char *group);
/* Moves every thread of process @pid, or of the caller for 0. */
int apmu_budget_move(unsigned int index, const char *group, pid_t pid);
/* Returns a descriptor that polls as POLLPRI once info/enforcement has changed. */
int apmu_budget_watch(unsigned int index);

/* Delete the groups that the change does not name, and raise budgets to their floors. */
#define APMU_BUDGET_REPLACE	(1U << 0)

/* Several writes as one step. If this or a staging fails, so does the commit. */
struct apmu_budget_change *apmu_budget_begin(void);
/* Creates @group if it does not exist. A NULL @file does only that. */
void apmu_budget_stage(struct apmu_budget_change *change, const char *group, const char *file,
		       const char *text);
/* Both free @change. */
int apmu_budget_commit(unsigned int index, struct apmu_budget_change *change, unsigned int flags);
void apmu_budget_abandon(struct apmu_budget_change *change);

#ifdef __cplusplus
}
#endif

#endif /* LIBAPMU_H */
