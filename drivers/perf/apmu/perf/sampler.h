/* SPDX-License-Identifier: GPL-2.0-only */
/* Sampling for the apmu_cpu PMU. */
#ifndef APMU_SAMPLER_H
#define APMU_SAMPLER_H

#include <linux/perf_event.h>

#include "counter/counter.h"

struct apmu_sampler;

/*
 * Get a counter that counts @selector and interrupts @cpu. These two sleep.
 * Returns an ERR_PTR() with an error of apmu_counter_get() or apmu_irq_request().
 */
struct apmu_sampler *apmu_sampler_get(struct apmu *apmu, const struct apmu_selector *selector,
				      unsigned int cpu);
void apmu_sampler_put(struct apmu_sampler *sampler);

/* The rest run on the sampler's CPU, with interrupts off. It serves one event at a time. */
bool apmu_sampler_attach(struct apmu_sampler *sampler, struct perf_event *event);
void apmu_sampler_detach(struct apmu_sampler *sampler);

void apmu_sampler_start(struct apmu_sampler *sampler);
void apmu_sampler_stop(struct apmu_sampler *sampler);
void apmu_sampler_read(struct apmu_sampler *sampler);

#endif /* APMU_SAMPLER_H */
