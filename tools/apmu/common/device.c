// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>

#include "common/device.h"
#include "common/options.h"

/* How many records to handle before looking for signals and at the clock. */
#define RECORD_BATCH	32

int check(int result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s", apmu_error());
	return result;
}

void *check_pointer(void *result)
{
	check(result ? 0 : -1);
	return result;
}

struct apmu_device *device(void)
{
	static struct apmu_device *opened;

	if (!opened)
		opened = check_pointer(apmu_device_open(0));
	return opened;
}

const struct apmu_info *device_info(void)
{
	static struct apmu_info info;

	if (!info.clock_hz)
		check(apmu_device_info(device(), &info, sizeof(info)));
	return &info;
}

struct apmu_policy *load_shipped(const char *name, const struct apmu_load_options *options)
{
	struct apmu_image *image = check_pointer(apmu_image_open(name));
	struct apmu_policy *policy = check_pointer(apmu_policy_load(device(), image, options));

	apmu_image_close(image);
	return policy;
}

uint32_t find_policy(char *id_or_name)
{
	const char *text = trim(id_or_name);
	struct apmu_policy_status status = {}, found = {};
	bool is_id = !text[strspn(text, "0123456789")];
	uint32_t id = is_id ? parse_number("an id", text, 1, UINT32_MAX) : 0;

	while (check(apmu_device_next_policy(device(), status.id, &status, sizeof(status)))) {
		if (is_id ? status.id != id : strcasecmp(status.name, text))
			continue;
		if (found.id)
			errx(EXIT_FAILURE, "several policies are called %s; give an id", text);
		found = status;
	}
	if (!found.id)
		errx(EXIT_FAILURE, "there is no policy %s; see 'apmu list'", text);
	if (found.flags & APMU_POLICY_F_KERNEL)
		errx(EXIT_FAILURE, "%s is the driver's own, and ends with the last budget",
		     found.name);
	return found.id;
}

struct apmu_policy_status policy_status(struct apmu_policy *policy)
{
	struct apmu_policy_status status;

	check(apmu_policy_get_status(policy, &status, sizeof(status)));
	return status;
}

static const char *state_name(uint32_t state)
{
	static const char * const names[] = {
		[APMU_POLICY_RUNNING] = "running",
		[APMU_POLICY_STOPPED] = "stopped",
		[APMU_POLICY_TRAPPED] = "trapped",
		[APMU_POLICY_RUNAWAY] = "runaway",
		[APMU_POLICY_PE_DEAD] = "pe-dead",
	};

	return state && state < ARRAY_SIZE(names) ? names[state] : "unknown";
}

json_object *status_to_json(const struct apmu_policy_status *status)
{
	json_object *object = json_object_new_object();

	put_number(object, "id", status->id);
	put_text(object, "name", status->name);
	put_text(object, "state", state_name(status->state));
	put_text(object, "owner", status->flags & APMU_POLICY_F_KERNEL ? "kernel" :
				  status->flags & APMU_POLICY_F_DETACHED ? "detached" : "process");
	put(object, "verified", json_object_new_boolean(status->flags & APMU_POLICY_F_VERIFIED));
	put(object, "pid", status->pid ? json_object_new_int(status->pid) : NULL);
	put(object, "period_cycles", status->period ? json_object_new_int64(status->period) : NULL);
	put_number(object, "runs", status->runs);
	put_decimal(object, "mean_cycles", (double)status->cycles / status->runs, 1);
	put_number(object, "worst_cycles", status->worst_cycles);
	put_number(object, "late_periods", status->late_periods);
	put_number(object, "records", status->records);
	put_number(object, "lost_records", status->lost_records);
	put_list(object, "counters", status->counters);
	put_list(object, "throttle_cpus", status->throttle_cpus);
	put_number(object, "code_bytes", status->code_size);
	put_number(object, "state_bytes", status->state_size);
	put_text(object, "reason", status->reason);
	return object;
}

uint64_t monotonic_ns(const struct apmu_policy_status *origin, uint64_t cycle)
{
	int64_t cycles = cycle - origin->time, hz = device_info()->clock_hz;

	return origin->time_ns + cycles / hz * NS_PER_SECOND +
	       cycles % hz * (int64_t)NS_PER_SECOND / hz;
}

void stop_policy(struct apmu_policy *policy)
{
	int result = apmu_policy_stop(policy);

	if (result && policy_status(policy).state == APMU_POLICY_RUNNING)
		check(result);
}

void check_not_evicted(struct apmu_policy *policy)
{
	struct apmu_policy_status status = policy_status(policy);

	flush_output();
	if (status.state != APMU_POLICY_RUNNING && status.state != APMU_POLICY_STOPPED)
		errx(EXIT_FAILURE, "policy %s was evicted: %s", status.name, status.reason);
}

enum run_event follow_records(struct run *run, struct apmu_policy *policy,
			      record_handler *handle, void *context)
{
	enum run_event event;

	do {
		const struct apmu_record *record;
		int result = 1;

		for (int i = 0; i < RECORD_BATCH; i++) {
			result = apmu_policy_read(policy, &record, 0);
			if (result == -EAGAIN)
				break;
			if (!check(result) || !handle(record, context))
				return RUN_OVER;
		}
		flush_output();
		event = run_wait(run, apmu_policy_fd(policy), result == -EAGAIN ? RUN_FOREVER : 0);
	} while (event == RUN_READABLE || event == RUN_TIMEOUT);
	return event;
}

void drain_records(struct apmu_policy *policy, record_handler *handle, void *context)
{
	const struct apmu_record *record;

	while (check(apmu_policy_read(policy, &record, -1)) && handle(record, context))
		;
}
