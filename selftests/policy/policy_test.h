/* SPDX-License-Identifier: GPL-2.0-only */
/* What the policy tests share. */
#ifndef POLICY_TEST_H
#define POLICY_TEST_H

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <kselftest_harness.h>

#include "events.h"
#include "loader.h"
#include "policies/test_policies.h"
#include "system.h"
#include "workloads.h"

/* In cycles of the model's 250 MHz. */
#define CYCLES_PER_MS		250000
#define NS_PER_MS		1000000
/* How long to wait for what must happen, in ms. */
#define PATIENCE		2000

#define MEM_READS(cpu)		APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_READ, cpu)
#define LLC_READS(cpu)		APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_READ, cpu)
#define WAKE_ON(event)		EVENTS({ .config = (event), .flags = APMU_EVENT_WAKE })

/* Loads a policy or ends the test. */
#define MUST_LOAD(...) ({						\
	int fd_ = LOAD(__VA_ARGS__);					\
									\
	ASSERT_GE(fd_, 0)						\
		TH_LOG("%s", last_error);				\
	fd_;								\
})

/* A record of the witness policy, as read() gives it. */
struct witness_entry {
	uint64_t time;
	uint64_t sequence;
	uint32_t size;
	uint32_t reserved;
	struct witness_record data;
};

#endif
