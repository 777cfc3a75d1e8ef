// SPDX-License-Identifier: GPL-2.0-only
#include "tune/channels.h"
#include "tune/trials.h"

const struct channel channels[] = {
	{
		"LLC read hits", WORKLOAD_LLCR,
		"All CPUs' L1 misses queue for one path to the LLC.",
		"Loads one line after another from a buffer that fits the LLC.",
		"The hush. The wait counts against the slack.",
	}, {
		"LLC write hits", WORKLOAD_LLCRW,
		"Write-backs from the L1 caches occupy the LLC as well.",
		"Stores to one line after another of a buffer that fits the LLC.",
		"The hush. The wait counts against the slack.",
	}, {
		"DRAM reads", WORKLOAD_MMR,
		"A miss in the LLC holds the shared path for longer than a hit.",
		"Loads one line after another from a buffer of twice the LLC.",
		"The hush. The wait counts against the slack.",
	}, {
		"DRAM writes", WORKLOAD_MMRW,
		"A miss that evicts a changed line must write that to DRAM too.",
		"Stores to one line after another of a buffer of twice the LLC.",
		"The hush. The wait counts against the slack.",
	}, {
		"LLC ways", WORKLOAD_COPY,
		"Others evict a job's code and data from the LLC, also between jobs.",
		"Has the kernel fill a buffer of twice the LLC, in one system call.",
		"The group has ways that no other CPU fills, if the chip has way masks. Lines that it shares with others, such as the kernel's, may lie outside those.",
	}, {
		"Atomics", WORKLOAD_ATOMICS,
		"Each atomic instruction bypasses the L1 cache and uses the shared path.",
		"Adds to one word atomically, again and again.",
		"The hush. The wait counts against the slack.",
	}, {
		"fence.i", WORKLOAD_FENCEI,
		"While one CPU executes fence.i, the L1 misses of all CPUs wait (erratum S16).",
		"Executes fence.i in a loop, which makes almost no traffic.",
		"The hush. The wait counts against the slack, although no budget sees it.",
	}, {
		"TLB shootdowns", WORKLOAD_SHOOTDOWN,
		"A change to a process's mappings interrupts each CPU that may have them in its TLB.",
		"Write-protects a page and opens it again, in a process that has once run on the jobs' CPUs.",
		"The hush. A hushed CPU sends none. Until then, the time in these interrupts does not count against the slack.",
	}, {
		"Timers", WORKLOAD_TIMERS,
		"Timer interrupts, signals and wake-ups run much kernel code, which misses the L1 caches.",
		"Creates a POSIX timer, waits 0.1 ms for its signal, and deletes it.",
		"The hush. Their timer interrupts are masked meanwhile.",
	}, {
		"Forks", WORKLOAD_SPAWN,
		"Starting a program copies and clears pages, executes fence.i, and takes kernel locks.",
		"Starts the program true, and waits for it.",
		"The hush. A task in the kernel is stopped only where it can be preempted.",
	}, {
		"Other masters", NO_STRESSOR,
		"Devices that use DMA share the LLC and DRAM with the CPUs.",
		"Only a device's own driver can make it move data, so there is no stressor. Whatever devices did during the trials is in the figures.",
		"None: neither a hush nor a budget holds a device back.",
	}, {}
};

uint32_t channel_stressors(void)
{
	uint32_t stressors = 0;

	for (const struct channel *channel = channels; channel->name; channel++)
		if (channel->kind != NO_STRESSOR)
			stressors |= STRESSOR(channel->kind);
	return stressors;
}

json_object *channel_trial(json_object *result, const struct channel *channel, const char *which)
{
	json_object *rivals = object_at(result, "rivals");

	return json_object_object_get(json_object_object_get(rivals, rival_name(channel->kind)),
				      which);
}

bool channel_is_tested(json_object *result, const struct channel *channel)
{
	return channel->kind != NO_STRESSOR && channel_trial(result, channel, "protected");
}

const struct channel *next_tested_channel(json_object *result, const struct channel *channel)
{
	while (channel->name && !channel_is_tested(result, channel))
		channel++;
	return channel->name ? channel : NULL;
}
