/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_EXCESS_H
#define BENCH_EXCESS_H

#include <stdint.h>

#define EXCESS_SCALE	256

/**
 * struct excess - the policy's state; the first three are in 1/EXCESS_SCALE of a cycle
 * @cost: the time in which the rate allows one event
 * @ahead: the time that it would take to catch up with the events so far
 * @largest: the greatest @ahead
 * @count: the event at the last look
 * @time: and that look's cycle
 */
struct excess {
	uint32_t cost;
	uint32_t ahead;
	uint32_t largest;
	uint32_t count;
	uint32_t time;
};

#endif
