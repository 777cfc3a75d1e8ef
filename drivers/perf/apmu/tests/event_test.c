// SPDX-License-Identifier: GPL-2.0-only
/* Expected register values are written out in hexadecimal, as the hardware reference has them. */
#include "counter/cover.c"
#include "counter/event.c"
#include "counter/raw_event.c"
#include "fake.h"

#define RAW(event, source, port)	((event) | (source) << 16 | (u64)(port) << 24)
#define IGNORE(event, source, port)	((u64)((event) | (source) << 4 | (port) << 8) << 32)
#define INFO(op, end, start, lower, upper) \
	(1 << 23 | (upper) << 19 | (lower) << 15 | (op) << 10 | (end) << 5 | (start))

/* On the fake APMU CPU 0 is core 3: EVU port 4, SPU port 8 and Source ID 3. */
#define CPU0(id)	APMU_PERF_CONFIG_CPU(id, 0)
#define MEM_READ	CPU0(APMU_EVENT_MEM_READ)

static const struct accepted {
	const char *name;
	struct apmu_event_config config;
	u32 info;
	u32 sel[5];
	u8 evu_code;
} accepted[] = {
	{ "llc_read", { CPU0(APMU_EVENT_LLC_READ) }, 0, { 0x8f001f } },
	{ "mem_write", { CPU0(APMU_EVENT_MEM_WRITE) }, 0, { 0x9f3f2f } },
	{ "bytes", { CPU0(APMU_EVENT_LLC_WRITE + APMU_EVENT_BYTES) }, 0x8001c0, { 0x8f002f } },
	{ "unaligned", { CPU0(APMU_EVENT_UNALIGNED) }, 0x8001ef, { 0x8f001f } },
	{ "responses", { CPU0(APMU_EVENT_LLC_WRITE + APMU_EVENT_RESPONSES) }, 0, { 0x8f004f } },
	{ "latency", { CPU0(APMU_EVENT_MEM_READ + APMU_EVENT_LATENCY) }, 0x8001e0, { 0x9f3f3f } },
	{ "latency_max", { CPU0(APMU_EVENT_LATENCY_MAX) }, 0x8005e0, { 0x8f003f } },
	{ "llc total", { APMU_PERF_CONFIG_TOTAL(APMU_EVENT_LLC_READ) }, 0,
	  { 0x5f001f, 0x6f001f, 0x7f001f, 0x8f001f } },
	{ "mem total", { APMU_PERF_CONFIG_TOTAL(APMU_EVENT_MEM_READ) }, 0, { 0x9f001f } },
	{ "core event", { CPU0(APMU_EVENT_CORE + 5) }, 0, { 0x4f0000 }, 5 },
	{ "named with info", { MEM_READ, INFO(6, 14, 0, 9, 0) }, 0x8499c0, { 0x9f3f1f } },
	{ "raw", { RAW(2, 12, 9) }, 0, { 0x9fcf2f } },
	{ "raw masks", { RAW(2, 0, 6) | IGNORE(1, 15, 1) }, 0, { 0x6e002e } },
	{ "E2 equal", { RAW(1, 0, 9), INFO(11, 3, 0, 5, 0) }, 0xaac460, { 0x9f0f1f } },
	{ "E2 not equal", { RAW(1, 0, 9), INFO(12, 3, 0, 5, 0) }, 0xaac860, { 0x9f0f1f } },
	{ "E7", { RAW(1, 0, 6) | IGNORE(0, 0, 1), INFO(0, 14, 0, 0, 0) }, 0x8001c0,
	  { 0x6f0f1f, 0x7f0f1f } },
	{ "every port but the EVUs", { RAW(1, 0, 0) | IGNORE(0, 0, 15) }, 0,
	  { 0x5f0f1f, 0x6f0f1f, 0x7f0f1f, 0x8f0f1f, 0x9f0f1f } },
};

static const struct refused {
	const char *name;
	struct apmu_event_config config;
	const char *reason;
} refused[] = {
	{ "config bit 30", { MEM_READ | BIT_ULL(30) }, "reserved" },
	{ "config bit 44", { MEM_READ | BIT_ULL(44) }, "reserved" },
	{ "config1 bit 24", { MEM_READ, BIT_ULL(24) }, "reserved" },
	{ "config2", { MEM_READ, 0, 1 }, "reserved" },
	{ "two names", { MEM_READ | CPU0(APMU_EVENT_LLC_WRITE) }, "second name" },
	{ "name and port", { MEM_READ | RAW(0, 0, 9) }, "no port" },
	{ "name and mask", { MEM_READ | IGNORE(0, 1, 0) }, "_ignore" },
	{ "total and source", { MEM_READ | APMU_PERF_ALL | RAW(0, 1, 0) }, "no source" },
	{ "unknown CPU", { MEM_READ | RAW(0, 255, 0) }, "no such CPU" },
	{ "unknown traffic", { CPU0(0x50) }, "no such event" },
	{ "lost time", { CPU0(APMU_EVENT_LOST_TIME) }, "only perf" },
	{ "unknown measure", { CPU0(0x06) }, "no such event" },
	{ "core code 0", { CPU0(APMU_EVENT_CORE) }, "no such event" },
	{ "milestones", { CPU0(APMU_EVENT_CORE + 23) }, "no such event" },
	{ "code not wired", { CPU0(APMU_EVENT_CORE + 10) }, "cannot produce" },
	{ "total not wired", { APMU_PERF_CONFIG_TOTAL(APMU_EVENT_CORE + 10) }, "not every CPU" },
	{ "two operations", { CPU0(APMU_EVENT_BYTES), INFO(0, 3, 0, 0, 0) }, "info operation" },
	{ "raw event 0", { RAW(0, 0, 9) }, "1 to 15" },
	{ "raw event 16", { RAW(16, 0, 9) }, "1 to 15" },
	{ "raw event 5", { RAW(5, 0, 9) }, "no unit" },
	{ "raw source 16", { RAW(1, 16, 9) }, "0 to 15" },
	{ "raw source 2 of a core", { RAW(1, 2, 5) }, "no unit" },
	{ "raw port 0", { RAW(1, 0, 0) }, "no such port" },
	{ "raw port 10", { RAW(1, 0, 10) }, "no such port" },
	{ "raw EVU", { RAW(1, 0, 1) }, "named events only" },
	{ "raw and all", { RAW(1, 0, 9) | APMU_PERF_ALL }, "named events" },
	{ "ignored bit", { RAW(1, 0, 9) | IGNORE(0, 0, 1) }, "ignores" },
	{ "info off", { MEM_READ, 1 }, "info=1" },
	{ "E1", { MEM_READ, INFO(2, 15, 0, 0, 0) }, "minimum" },
	{ "op 19", { MEM_READ, INFO(19, 15, 0, 0, 0) }, "no such info_op" },
	{ "slice backwards", { MEM_READ, INFO(0, 3, 4, 0, 0) }, "in order" },
	{ "slice too high", { MEM_READ, INFO(0, 17, 0, 0, 0) }, "at most 16" },
	{ "range backwards", { MEM_READ, INFO(9, 3, 0, 5, 4) }, "above" },
	{ "unused lower", { MEM_READ, INFO(0, 3, 0, 1, 0) }, "neither" },
	{ "unused upper", { MEM_READ, INFO(3, 3, 0, 1, 1) }, "only a range" },
};

static void describe_accepted(const struct accepted *row, char *text)
{
	strscpy(text, row->name, KUNIT_PARAM_DESC_SIZE);
}

static void describe_refused(const struct refused *row, char *text)
{
	strscpy(text, row->name, KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(accepted, accepted, describe_accepted);
KUNIT_ARRAY_PARAM(refused, refused, describe_refused);

static struct apmu_event *decode(struct kunit *test, struct apmu_event_config config)
{
	struct apmu_event *event = kunit_kzalloc(test, sizeof(*event), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, event);
	KUNIT_ASSERT_STREQ(test, apmu_event_decode(test->priv, &config, event) ?: "", "");
	return event;
}

/* The SEL register of @event's counter @i, or 0 if it takes fewer. */
static u32 sel_of(struct kunit *test, const struct apmu_event *event, unsigned int i)
{
	return i < event->nr ? apmu_filter_encode(test->priv, &event->selectors[i].filter) : 0;
}

static void an_event_becomes_these_registers(struct kunit *test)
{
	const struct accepted *row = test->param_value;
	struct apmu_event *event = decode(test, row->config);

	KUNIT_ASSERT_LE(test, event->nr, ARRAY_SIZE(row->sel));
	for (int i = 0; i < ARRAY_SIZE(row->sel); i++)
		KUNIT_EXPECT_EQ(test, sel_of(test, event, i), row->sel[i]);
	for (int i = 0; i < event->nr; i++) {
		KUNIT_EXPECT_EQ(test, event->selectors[i].info, row->info);
		KUNIT_EXPECT_EQ(test, event->selectors[i].evu_code, row->evu_code);
	}
}

static void a_refusal_gives_its_reason(struct kunit *test)
{
	const struct refused *row = test->param_value;
	struct apmu_event *event = decode(test, (struct apmu_event_config){ MEM_READ });
	const char *why = apmu_event_decode(test->priv, &row->config, event);

	KUNIT_ASSERT_NOT_NULL(test, why);
	KUNIT_EXPECT_NOT_NULL_MSG(test, strstr(why, row->reason), "the reason is \"%s\"", why);
}

static void a_new_unit_can_be_counted_raw(struct kunit *test)
{
	struct apmu_event_config config = { RAW(13, 7, 10) };
	struct apmu *apmu = test->priv;

	apmu->units[10] = (struct apmu_unit){ .kind = APMU_UNIT_OTHER, .port = 10 };
	KUNIT_EXPECT_EQ(test, sel_of(test, decode(test, config), 0), 0xaf7fdf);
}

static u64 total_of_four(struct kunit *test, u8 id)
{
	static const u32 counts[] = { 10, 400, 30, 2 };
	struct apmu_event_config config = { APMU_PERF_CONFIG_TOTAL(id) };
	struct apmu_event *event = decode(test, config);

	KUNIT_ASSERT_EQ(test, apmu_event_get(test->priv, event, 0, "test"), 0);
	for (int i = 0; i < ARRAY_SIZE(counts); i++)
		writel(counts[i], event->claims[i].regs + APMU_COUNT);

	return apmu_event_total(event);
}

static void counts_add_up_and_maxima_do_not(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, total_of_four(test, APMU_EVENT_LATENCY), 442);
	KUNIT_EXPECT_EQ(test, total_of_four(test, APMU_EVENT_LATENCY_MAX), 400);
}

static void an_event_takes_all_its_counters_or_none(struct kunit *test)
{
	struct apmu_event_config config = { APMU_PERF_CONFIG_TOTAL(APMU_EVENT_LLC_READ) };
	struct apmu_claim *claims = kunit_kcalloc(test, 29, sizeof(*claims), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, claims);
	for (int i = 0; i < 29; i++)
		KUNIT_ASSERT_EQ(test, apmu_counter_get(test->priv, &claims[i], NULL, 0, "test"), 0);

	KUNIT_EXPECT_EQ(test, apmu_event_get(test->priv, decode(test, config), 0, "test"), -ENOSPC);
	KUNIT_EXPECT_EQ(test, apmu_counters_free(test->priv), 3);
}

/* CPUs 0 to 3 have SPU ports 8 to 5, EVU ports 4 to 1 and Source IDs 3 to 0. */
static void several_cpus_take_the_fewest_counters(struct kunit *test)
{
	static const struct {
		u8 id;
		unsigned long cpus;
		u32 sel[4];
	} rows[] = {
		{ APMU_EVENT_MEM_READ, 0x0, {} },
		{ APMU_EVENT_MEM_READ, 0x1, { 0x9f3f1f } },
		{ APMU_EVENT_MEM_READ, 0xf, { 0x9f0c1f } },
		{ APMU_EVENT_MEM_READ, 0x5, { 0x9f1d1f } },
		{ APMU_EVENT_MEM_READ, 0x6, { 0x9f1f1f, 0x9f2f1f } },
		{ APMU_EVENT_MEM_WRITE, 0x7, { 0x9f1d2f, 0x9f2f2f } },
		{ APMU_EVENT_MEM_READ + APMU_EVENT_BYTES, 0x3, { 0x9f2e1f } },
		{ APMU_EVENT_LLC_READ, 0x7, { 0x6e001f, 0x8f001f } },
		{ APMU_EVENT_LLC_READ, 0xf, { 0x5d001f, 0x6f001f, 0x8f001f } },
		{ APMU_EVENT_LLC_READ + APMU_EVENT_BYTES, 0x6, { 0x7f001f, 0x6f001f } },
		{ APMU_EVENT_CORE + 5, 0x6, { 0x3f0000, 0x2f0000 } },
	};
	struct apmu_event *event = decode(test, (struct apmu_event_config){ MEM_READ });

	for (int row = 0; row < ARRAY_SIZE(rows); row++) {
		struct cpumask cpus = { { rows[row].cpus } };

		KUNIT_ASSERT_EQ(test, apmu_event_cover(test->priv, rows[row].id, &cpus, event), 0);
		for (int i = 0; i < ARRAY_SIZE(rows[row].sel); i++)
			KUNIT_EXPECT_EQ_MSG(test, sel_of(test, event, i), rows[row].sel[i],
					    "row %d", row);
	}
	KUNIT_EXPECT_EQ(test, apmu_event_cover(test->priv, 0x40, cpumask_of(0), event), -EINVAL);
}

static struct kunit_case event_cases[] = {
	KUNIT_CASE(several_cpus_take_the_fewest_counters),
	KUNIT_CASE_PARAM(an_event_becomes_these_registers, accepted_gen_params),
	KUNIT_CASE_PARAM(a_refusal_gives_its_reason, refused_gen_params),
	KUNIT_CASE(a_new_unit_can_be_counted_raw),
	KUNIT_CASE(counts_add_up_and_maxima_do_not),
	KUNIT_CASE(an_event_takes_all_its_counters_or_none),
	{}
};

static struct kunit_suite event_suite = {
	.name = "apmu_event",
	.init = apmu_fake_init,
	.exit = apmu_fake_exit,
	.test_cases = event_cases,
};

kunit_test_suite(event_suite);
