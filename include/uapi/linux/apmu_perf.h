/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * How the apmu and apmu_cpu PMUs, and policies, encode an event.
 *
 * Bits that no field covers must be 0, as must all of config2.
 */
#ifndef _UAPI_LINUX_APMU_PERF_H
#define _UAPI_LINUX_APMU_PERF_H

#include <linux/types.h>

#define APMU_PERF_BITS(high, low)	((2ULL << (high)) - (1ULL << (low)))

/* perf_event_attr::config: which packets to count. */
#define APMU_PERF_EVENT			APMU_PERF_BITS(7, 0)
#define APMU_PERF_CHECK			APMU_PERF_BITS(15, 8)
#define APMU_PERF_SOURCE		APMU_PERF_BITS(23, 16)
#define APMU_PERF_PORT			APMU_PERF_BITS(27, 24)
#define APMU_PERF_NAMED			APMU_PERF_BITS(28, 28)
#define APMU_PERF_ALL			APMU_PERF_BITS(29, 29)
#define APMU_PERF_EVENT_IGNORE		APMU_PERF_BITS(35, 32)
#define APMU_PERF_SOURCE_IGNORE		APMU_PERF_BITS(39, 36)
#define APMU_PERF_PORT_IGNORE		APMU_PERF_BITS(43, 40)
/* With more than four cores, a port and both ignored fields have a fifth bit, which is here. */
#define APMU_PERF_PORT_HIGH		APMU_PERF_BITS(44, 44)
#define APMU_PERF_SOURCE_IGNORE_HIGH	APMU_PERF_BITS(45, 45)
#define APMU_PERF_PORT_IGNORE_HIGH	APMU_PERF_BITS(46, 46)
/* In a named event, a master other than a CPU, from 1. */
#define APMU_PERF_MASTER		APMU_PERF_BITS(51, 48)

/* perf_event_attr::config1: what to do with a slice of each packet's info. */
#define APMU_PERF_INFO_START		APMU_PERF_BITS(4, 0)
#define APMU_PERF_INFO_END		APMU_PERF_BITS(9, 5)
#define APMU_PERF_INFO_OP		APMU_PERF_BITS(14, 10)
#define APMU_PERF_INFO_LOWER		APMU_PERF_BITS(18, 15)
#define APMU_PERF_INFO_UPPER		APMU_PERF_BITS(22, 19)
#define APMU_PERF_INFO			APMU_PERF_BITS(23, 23)

/* A bus event's id is a kind of traffic plus a measure of it. */
#define APMU_EVENT_LLC_READ		0x00
#define APMU_EVENT_LLC_WRITE		0x10
#define APMU_EVENT_MEM_READ		0x20
#define APMU_EVENT_MEM_WRITE		0x30

#define APMU_EVENT_REQUESTS		0x0
#define APMU_EVENT_BYTES		0x1
#define APMU_EVENT_UNALIGNED		0x2
#define APMU_EVENT_RESPONSES		0x3
#define APMU_EVENT_LATENCY		0x4
#define APMU_EVENT_LATENCY_MAX		0x5

/* The nanoseconds that a CPU waited for others' traffic. Only perf can count it. */
#define APMU_EVENT_LOST_TIME		0x40

/* A core event's id is this plus its event unit code. */
#define APMU_EVENT_CORE			0x80

/*
 * Only for a policy that follows a thread: its hits of a range of milestones,
 * and its cycles switched out, which are added when it is switched back in.
 */
#define APMU_EVENT_MILESTONES(first, last)	(0xc0 + 4 * (first) + (last))
#define APMU_EVENT_TASK_AWAY		0xd0

/* The config of a named event on apmu_cpu. The field "check" holds the id's
 * complement. perf ORs together all the terms that it is given, so without that
 * field two events' names could combine into a third event.
 */
#define APMU_PERF_ID_AND_CHECK(id)	(0xff00ULL ^ 0x101ULL * (id))
#define APMU_PERF_CONFIG(id)		(APMU_PERF_NAMED | APMU_PERF_ID_AND_CHECK(id))
/* The same on apmu and in policies: for one Linux CPU, and for all sources. */
#define APMU_PERF_CONFIG_CPU(id, cpu)	(APMU_PERF_CONFIG(id) | (__u64)(cpu) << 16)
#define APMU_PERF_CONFIG_TOTAL(id)	(APMU_PERF_CONFIG(id) | APMU_PERF_ALL)
/* And for another master. */
#define APMU_PERF_CONFIG_MASTER(id, master)	(APMU_PERF_CONFIG(id) | (__u64)(master) << 48)

/* The shortest sampling period that apmu_cpu accepts. */
#define APMU_PERF_MIN_PERIOD		1000

/* The most events that can be open on apmu, or on apmu_cpu for one task or CPU. */
#define APMU_PERF_MAX_EVENTS		256

#endif /* _UAPI_LINUX_APMU_PERF_H */
