// SPDX-License-Identifier: GPL-2.0-only
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/apmu_perf.h>
#include <linux/perf_event.h>

#include "chip/masters.h"

json_object *list_masters(void)
{
	FILE *file = fopen(PMU_DIRECTORY "apmu/masters", "re");
	json_object *rows = json_object_new_array();
	unsigned int number;
	char name[80];

	if (!file)
		err(EXIT_FAILURE, "cannot list the masters");
	while (length_of(rows) < MAX_MASTERS && fscanf(file, "%u %79[^\n]", &number, name) == 2) {
		json_object *row = append(rows, json_object_new_object());

		put_number(row, "master", number);
		put_text(row, "name", name);
	}
	fclose(file);
	return rows;
}

unsigned int count_masters_with_spus(void)
{
	struct perf_event_attr attr = {
		.type = atoi(pmu_attribute("apmu", "type")),
		.size = sizeof(attr),
		.disabled = 1,
	};
	int cpu = atoi(pmu_attribute("apmu", "cpumask"));
	json_object *masters = list_masters();
	unsigned int nr = 0;

	for (size_t i = 0; i < length_of(masters); i++) {
		attr.config = APMU_PERF_CONFIG_MASTER(APMU_EVENT_LLC_READ, i + 1);
		nr += !close(syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0));
	}
	json_object_put(masters);
	return nr;
}

void masters_open(struct masters *masters)
{
	masters->list = list_masters();
	for (size_t i = 0; i < length_of(masters->list); i++) {
		const uint64_t configs[] = {
			APMU_PERF_CONFIG_MASTER(APMU_EVENT_MEM_READ, i + 1),
			APMU_PERF_CONFIG_MASTER(APMU_EVENT_MEM_WRITE, i + 1),
		};

		rates_open(&masters->rates[i], configs, ARRAY_SIZE(configs));
	}
}

json_object *masters_update(struct masters *masters)
{
	for (size_t i = 0; i < length_of(masters->list); i++) {
		json_object *row = json_object_array_get_idx(masters->list, i);
		const double *lines = masters->rates[i].per_second;

		rates_update(&masters->rates[i]);
		put_decimal(row, "mem_read_mib_s", lines[0] * DRAM_LINE_BYTES / MIB, 2);
		put_decimal(row, "mem_write_mib_s", lines[1] * DRAM_LINE_BYTES / MIB, 2);
	}
	return masters->list;
}
