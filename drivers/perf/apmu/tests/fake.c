// SPDX-License-Identifier: GPL-2.0-only
/* For the KUnit tests: an APMU whose registers are plain memory. */
#include <linux/device.h>
#include <linux/module.h>

#include "counter/counter.h"
#include "fake.h"

#define NR_CORES	4

static struct apmu_variant variant = { .port_bits = 4, .source_bits = 4 };

static void *zeroed(struct kunit *test, size_t size)
{
	void *memory = kunit_kzalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	return memory;
}

static struct apmu_unit *add_unit(struct apmu *apmu, u8 port, enum apmu_unit_kind kind)
{
	apmu->units[port] = (struct apmu_unit){ .kind = kind, .port = port };
	return &apmu->units[port];
}

/* The fake has no interrupts, but any may be requested. */
int apmu_irq_request(struct apmu *apmu, unsigned int counter, unsigned int cpu, const char *name,
		     void (*handler)(void *data), void *data, char *why)
{
	return 0;
}

void apmu_irq_free(struct apmu *apmu, unsigned int counter)
{
}

int apmu_fake_init(struct kunit *test)
{
	struct apmu *apmu = zeroed(test, sizeof(*apmu));

	apmu->regs = (__force void __iomem *)zeroed(test, APMU_REGS_SIZE);
	apmu->cores = zeroed(test, nr_cpu_ids * sizeof(*apmu->cores));
	apmu->variant = &variant;
	apmu->clock_hz = 50000000;
	apmu->memory_spu = add_unit(apmu, 9, APMU_UNIT_MEMORY_SPU);

	for (int id = 0; id < NR_CORES; id++) {
		struct apmu_core core = {
			.evu = add_unit(apmu, 1 + id, APMU_UNIT_EVU),
			.spu = add_unit(apmu, 5 + id, APMU_UNIT_CORE_SPU),
			.source = id,
		};

		core.evu->regs = (__force void __iomem *)zeroed(test, APMU_EVU_SIZE);
		core.evu->codes = APMU_FAKE_EVU_CODES;
		for (int cpu = NR_CORES - 1 - id; cpu < nr_cpu_ids; cpu += NR_CORES)
			apmu->cores[cpu] = core;
	}

	/* No owner: Linux 6.1 runs the tests before their module is in sysfs. */
	apmu->dev = __root_device_register("apmu-fake", NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, apmu->dev);
	test->priv = apmu;

	KUNIT_ASSERT_EQ(test, apmu_reset_hardware(apmu), 0);
	KUNIT_ASSERT_EQ(test, apmu_housekeeping_init(apmu), 0);
	return apmu_counters_init(apmu);
}

void apmu_fake_exit(struct kunit *test)
{
	struct apmu *apmu = test->priv;

	if (apmu)
		root_device_unregister(apmu->dev);
}

MODULE_DESCRIPTION("KUnit tests for the APMU driver");
MODULE_LICENSE("GPL");
