// SPDX-License-Identifier: GPL-2.0-only
/* The event units count what loops of known instructions do. */
#include <err.h>
#include <sys/mman.h>

#include <kselftest_harness.h>

#include "events.h"
#include "system.h"
#include "timed.h"
#include "workloads.h"

#define CPU		1
#define PAGE_BYTES	4096
#define TLB_ENTRIES	16
#define PAGES		(2 * TLB_ENTRIES)

static char pages[PAGES][PAGE_BYTES];

#define LOOP(name, body) \
	static void name(long turns) \
	{ \
		asm volatile("1: " body "; addi %0, %0, -1; bnez %0, 1b" \
			     : "+r" (turns) : "r" (pages) : "ra", "t0", "t1", "ft0", "memory"); \
	}

LOOP(loads, "ld t0, (%1); lbu t0, 9(%1); fld ft0, 16(%1); ld t0, (sp)")
LOOP(stores, "sd zero, (%1); sb zero, 9(%1); fsd ft0, 16(%1)")
LOOP(arithmetic, "add t0, t0, t1; mul t1, t0, t0; lui t0, 1; fadd.d ft0, ft0, ft0")
LOOP(calls, "jal ra, 2f; jal t0, 3f; j 4f; 2: ret; 3: jr t0; 4:")
LOOP(traps, "rdtime t0")
LOOP(code_pages, ".rept 32; j 2f; .balign 4096; 2:\n.endr")

static void data_pages(long turns)
{
	while (turns--)
		for (int page = 0; page < PAGES; page++)
			(void)*(volatile char *)pages[page];
}

static void changed_mappings(long turns)
{
	char *page = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	while (turns--)
		mprotect(page, PAGE_BYTES, turns % 2 ? PROT_READ : PROT_NONE);
}

/* Lines 4 KiB apart share one set of either L1, and so never stay in it. */
static void one_l1d_set(long turns)
{
	static char lines[8 * PAGES][PAGE_BYTES];

	if (!lines[0][0])
		memset(lines, 1, sizeof(lines));
	while (turns--)
		for (int line = 0; line < 8 * PAGES; line++)
			(void)*(volatile char *)lines[line];
}

/* Before each test is forked: Linux flushes the TLB of every CPU that a process has run on. */
static void __attribute__((constructor)) pin(void)
{
	if (workload_pin(CPU))
		err(1, "cannot run on CPU %d", CPU);
}

FIXTURE(evu) {};
FIXTURE_SETUP(evu) {}
FIXTURE_TEARDOWN(evu) {}

FIXTURE_VARIANT(evu) {
	int code;
	void (*loop)(long turns);
	long turns;
	long events_per_turn;
};

/* Each loop's last two instructions are an integer operation and a branch. */
FIXTURE_VARIANT_ADD(evu, l1i_miss) { 1, code_pages, 5000, 32 };
FIXTURE_VARIANT_ADD(evu, l1d_miss) { 2, one_l1d_set, 400, 8 * PAGES };
FIXTURE_VARIANT_ADD(evu, itlb_miss) { 3, code_pages, 5000, 33 };
FIXTURE_VARIANT_ADD(evu, dtlb_miss) { 4, data_pages, 5000, PAGES };
FIXTURE_VARIANT_ADD(evu, load) { 5, loads, 200000, 4 };
FIXTURE_VARIANT_ADD(evu, store) { 6, stores, 200000, 3 };
FIXTURE_VARIANT_ADD(evu, exception) { 7, traps, 5000, 1 };
FIXTURE_VARIANT_ADD(evu, exception_return) { 8, traps, 5000, 1 };
FIXTURE_VARIANT_ADD(evu, branch) { 9, calls, 200000, 6 };
FIXTURE_VARIANT_ADD(evu, call) { 12, calls, 200000, 2 };
FIXTURE_VARIANT_ADD(evu, return) { 13, calls, 200000, 2 };
FIXTURE_VARIANT_ADD(evu, tlb_flush) { 19, changed_mappings, 1000, 1 };
FIXTURE_VARIANT_ADD(evu, integer) { 20, arithmetic, 200000, 4 };
FIXTURE_VARIANT_ADD(evu, floating_point) { 21, arithmetic, 200000, 1 };

TEST_F(evu, counts_on_its_own_cpu_alone)
{
	int id = APMU_EVENT_CORE + variant->code;
	struct perf_evsel *own = uncore_open(APMU_PERF_CONFIG_CPU(id, CPU));
	struct perf_evsel *other = uncore_open(APMU_PERF_CONFIG_CPU(id, CPU + 1));
	double expected = variant->turns * variant->events_per_turn;
	uint64_t own_count, other_count;

	ASSERT_TRUE(own && other);
	variant->loop(1);

	other_count = event_count(other);
	own_count = event_count(own);
	variant->loop(variant->turns);
	own_count = event_count(own) - own_count;
	other_count = event_count(other) - other_count;

	EXPECT_BELOW(0.99 * expected, own_count);
	if (timed_or_skip(_metadata)) {
		/* Reading the counts adds to them. */
		EXPECT_BELOW(own_count, 1.03 * expected);
		EXPECT_BELOW(other_count, 0.02 * expected);
	}
}

TEST_HARNESS_MAIN
