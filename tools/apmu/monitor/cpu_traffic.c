// SPDX-License-Identifier: GPL-2.0-only
#include <apmu/capture.h>
#include <linux/apmu_perf.h>

#include "common/device.h"
#include "common/rates.h"
#include "monitor/cpu_traffic.h"

bool cpu_traffic_start(struct cpu_traffic *traffic, uint64_t interval_ns)
{
	const struct apmu_param params[] = {
		{ "every", 1 },
		{ "snapshot", !!(device_info()->features & APMU_FEATURE_SNAPSHOT) },
	};
	struct apmu_event_spec events[APMU_MAX_EVENTS] = {}, *next = events;
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.params = params, .events = events);
	struct apmu_image *image = apmu_image_open("capture");

	if (!image)
		return false;
	for_each_cpu(cpu, online_cpus()) {
		if (next == events + ARRAY_SIZE(events))
			break;
		next++->config = APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_READ, cpu);
		next++->config = APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_WRITE, cpu);
		traffic->cpus |= 1ULL << cpu;
	}
	options.nr_params = ARRAY_SIZE(params);
	options.nr_events = next - events;
	options.period = interval_ns * device_info()->clock_hz / NS_PER_SECOND;
	traffic->policy = apmu_policy_load(device(), image, &options);
	apmu_image_close(image);
	if (traffic->policy)
		traffic->origin = policy_status(traffic->policy);
	return traffic->policy;
}

static void add_sample(struct cpu_traffic *traffic, struct timeline *timeline,
		       const struct apmu_record *record)
{
	const struct apmu_capture *sample = (const void *)record->data;
	uint64_t ns = monotonic_ns(&traffic->origin, record->time);
	double scale = (double)DRAM_LINE_BYTES * NS_PER_SECOND / MIB / (ns - traffic->ns);
	unsigned int i = 0;

	for_each_cpu(cpu, traffic->cpus) {
		struct timeline_event event = {
			traffic->ns, TIMELINE_BANDWIDTH, traffic->tracks[cpu], .cpu = cpu,
			.read = (sample->values[i] - traffic->lines[i]) * scale,
			.written = (sample->values[i + 1] - traffic->lines[i + 1]) * scale,
		};

		if (traffic->ns)
			timeline_add(timeline, event);
		for (int direction = 0; direction < 2; direction++, i++)
			traffic->lines[i] = sample->values[i];
	}
	traffic->ns = ns;
}

void cpu_traffic_drain(struct cpu_traffic *traffic, struct timeline *timeline)
{
	const struct apmu_record *record;

	while (traffic->policy && apmu_policy_read(traffic->policy, &record, 0) > 0)
		add_sample(traffic, timeline, record);
}
