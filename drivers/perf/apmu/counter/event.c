// SPDX-License-Identifier: GPL-2.0-only
/*
 * Events: from perf's encoding to the counters that measure them.
 *
 * The hardware counts nothing, silently, for a filter that no packet can match.
 * So whatever cannot be counted, or contradicts itself, is refused here.
 */
#include <linux/cpumask.h>
#include <linux/kernel.h>

#include "internal.h"

#define WIDE_FIELDS	(APMU_PERF_PORT_HIGH | APMU_PERF_SOURCE_IGNORE_HIGH | \
			 APMU_PERF_PORT_IGNORE_HIGH)
#define RAW_FIELDS	(APMU_PERF_PORT | APMU_PERF_EVENT_IGNORE | APMU_PERF_SOURCE_IGNORE | \
			 APMU_PERF_PORT_IGNORE | WIDE_FIELDS)
#define CONFIG_FIELDS	(APMU_PERF_EVENT | APMU_PERF_CHECK | APMU_PERF_SOURCE | APMU_PERF_NAMED | \
			 APMU_PERF_ALL | APMU_PERF_MASTER | RAW_FIELDS)
#define INFO_FIELDS	(APMU_PERF_INFO_START | APMU_PERF_INFO_END | APMU_PERF_INFO_OP | \
			 APMU_PERF_INFO_LOWER | APMU_PERF_INFO_UPPER | APMU_PERF_INFO)

/* The two halves of a bus event's id. */
#define ID_TRAFFIC	GENMASK(7, 4)
#define ID_MEASURE	GENMASK(3, 0)

static const struct traffic {
	const char *name;
	enum apmu_unit_kind unit;
	enum apmu_spu_event request, response;
} traffics[] = {
	[APMU_EVENT_LLC_READ >> 4] = {
		"llc_read", APMU_UNIT_CORE_SPU, APMU_SPU_READ, APMU_SPU_READ_RESPONSE
	},
	[APMU_EVENT_LLC_WRITE >> 4] = {
		"llc_write", APMU_UNIT_CORE_SPU, APMU_SPU_WRITE, APMU_SPU_WRITE_RESPONSE
	},
	[APMU_EVENT_MEM_READ >> 4] = {
		"mem_read", APMU_UNIT_MEMORY_SPU, APMU_SPU_READ, APMU_SPU_READ_RESPONSE
	},
	[APMU_EVENT_MEM_WRITE >> 4] = {
		"mem_write", APMU_UNIT_MEMORY_SPU, APMU_SPU_WRITE, APMU_SPU_WRITE_RESPONSE
	},
};

/* A measure with an @end applies @op to that slice of the info. The others count packets. */
static const struct measure {
	const char *suffix;
	const char *unit;
	bool of_responses;
	enum apmu_op op;
	u8 start, end;
} measures[] = {
	[APMU_EVENT_REQUESTS] = { "" },
	[APMU_EVENT_BYTES] = { "_bytes", "bytes", .end = APMU_SPU_INFO_BYTES_END },
	[APMU_EVENT_UNALIGNED] = {
		"_unaligned", .start = APMU_SPU_INFO_UNALIGNED, .end = APMU_SPU_INFO_UNALIGNED
	},
	[APMU_EVENT_RESPONSES] = { "_responses", .of_responses = true },
	[APMU_EVENT_LATENCY] = {
		"_latency", "cycles", .of_responses = true, .end = APMU_SPU_INFO_LATENCY_END
	},
	[APMU_EVENT_LATENCY_MAX] = {
		"_latency_max", "cycles", .of_responses = true, .op = APMU_OP_KEEP_MAX,
		.end = APMU_SPU_INFO_LATENCY_END
	},
};

/* By EVU code. No name may be one that perf's parser knows, such as "branch". */
static const struct core_event {
	const char *name;
	const char *unit;
} core_events[] = {
	[1] = { "l1i_miss" },
	[2] = { "l1d_miss" },
	[3] = { "itlb_miss" },
	[4] = { "dtlb_miss" },
	[5] = { "load" },
	[6] = { "store" },
	[7] = { "exception" },
	[8] = { "exception_return" },
	[9] = { "branch_or_jump" },
	[10] = { "mispredict" },
	[11] = { "branch_exception" },
	[12] = { "call" },
	[13] = { "return" },
	[14] = { "scoreboard_full", "cycles" },
	[15] = { "fetch_empty", "cycles" },
	[16] = { "l1i_request", "cycles" },
	[17] = { "l1d_request", "cycles" },
	[18] = { "l1d_eviction" },
	[19] = { "tlb_flush" },
	[20] = { "integer_op" },
	[21] = { "fp_op" },
	[22] = { "issue_stall", "cycles" },
};

/**
 * struct named - a named event, looked up
 * @traffic: a bus event's kind of traffic
 * @measure: and its measure
 * @code: a core event's EVU code, or 0
 * @info: the INFO register
 */
struct named {
	const struct traffic *traffic;
	const struct measure *measure;
	u8 code;
	u32 info;
};

static bool apmu_look_up_event(u8 id, struct named *named)
{
	unsigned int traffic = FIELD_GET(ID_TRAFFIC, id), measure = FIELD_GET(ID_MEASURE, id);

	*named = (struct named){};
	if (id >= APMU_EVENT_CORE) {
		named->code = id - APMU_EVENT_CORE;
		return named->code && named->code < ARRAY_SIZE(core_events);
	}
	if (traffic >= ARRAY_SIZE(traffics) || measure >= ARRAY_SIZE(measures))
		return false;

	named->traffic = &traffics[traffic];
	named->measure = &measures[measure];
	if (named->measure->end)
		named->info = apmu_info_op(named->measure->op, named->measure->end,
					   named->measure->start);

	return true;
}

static bool apmu_unit_produces(const struct apmu_unit *unit, const struct named *named)
{
	if (named->code)
		return unit && unit->codes & BIT(named->code);

	return unit->kind == named->traffic->unit ||
	       (unit->kind == APMU_UNIT_MASTER_SPU && named->traffic->unit == APMU_UNIT_CORE_SPU);
}

bool apmu_event_name(const struct apmu *apmu, u8 id, struct apmu_event_name *name)
{
	struct named named;
	unsigned int cpu;

	if (id == APMU_EVENT_LOST_TIME) {
		*name = (struct apmu_event_name){ .stem = "lost_time", .suffix = "", .unit = "ns" };
		return true;
	}
	if (!apmu_look_up_event(id, &named))
		return false;

	if (!named.code) {
		*name = (struct apmu_event_name){
			.stem = named.traffic->name,
			.suffix = named.measure->suffix,
			.unit = named.measure->unit,
			.is_max = apmu_info_is_max(named.info),
		};
		return true;
	}

	*name = (struct apmu_event_name){
		.stem = core_events[named.code].name,
		.suffix = "",
		.unit = core_events[named.code].unit,
	};
	for_each_possible_cpu(cpu)
		if (apmu_unit_produces(apmu->cores[cpu].evu, &named))
			return true;

	return false;
}

static const char *apmu_decode_info(u64 config1, u32 *info)
{
	unsigned int start = FIELD_GET(APMU_PERF_INFO_START, config1);
	unsigned int end = FIELD_GET(APMU_PERF_INFO_END, config1);
	unsigned int lower = FIELD_GET(APMU_PERF_INFO_LOWER, config1);
	unsigned int upper = FIELD_GET(APMU_PERF_INFO_UPPER, config1);
	unsigned int op = FIELD_GET(APMU_PERF_INFO_OP, config1);

	*info = 0;
	if (!(config1 & APMU_PERF_INFO))
		return config1 ? "the info_ terms need info=1" : NULL;
	if (start > end || end >= APMU_PACKET_INFO_BITS)
		return "info_start and info_end must be in order, and at most 16";

	switch (op) {
	case APMU_OP_KEEP_MIN:
		return "the hardware cannot keep a minimum (erratum E1)";
	case APMU_OP_ADD:
	case APMU_OP_KEEP_MAX:
		if (lower || upper)
			return "this info_op takes neither info_lower nor info_upper";
		break;
	case APMU_OP_INCR_IN_RANGE:
	case APMU_OP_INCR_NOT_IN_RANGE:
	case APMU_OP_ADD_IN_RANGE:
	case APMU_OP_ADD_NOT_IN_RANGE:
		if (lower > upper)
			return "info_lower is above info_upper";
		break;
	case APMU_OP_INCR_EQ ... APMU_OP_INCR_GTE:
	case APMU_OP_ADD_EQ ... APMU_OP_ADD_GTE:
		if (upper)
			return "only a range takes info_upper";
		break;
	default:
		return "there is no such info_op";
	}

	/* The hardware adds 1, not the slice, for these two (E2). A range of one value works. */
	if (op == APMU_OP_ADD_EQ || op == APMU_OP_ADD_NEQ) {
		op = op == APMU_OP_ADD_EQ ? APMU_OP_ADD_IN_RANGE : APMU_OP_ADD_NOT_IN_RANGE;
		upper = lower;
	}

	*info = apmu_info_op(op, end, start) | FIELD_PREP(APMU_INFO_LOWER, lower) |
		FIELD_PREP(APMU_INFO_UPPER, upper);
	return NULL;
}

static const char *apmu_decode_common(const struct apmu *apmu,
				      const struct apmu_event_config *config, u32 *info)
{
	u64 fields = CONFIG_FIELDS;

	if (apmu->variant->port_bits == hweight64(APMU_PERF_PORT))
		fields &= ~WIDE_FIELDS;
	if (!apmu->nr_masters)
		fields &= ~APMU_PERF_MASTER;
	if (config->config & ~fields || config->config1 & ~INFO_FIELDS || config->config2)
		return "a reserved bit is set";

	return apmu_decode_info(config->config1, info);
}

static const char *apmu_decode_name(u64 config, u32 info, struct named *named)
{
	u8 id = FIELD_GET(APMU_PERF_EVENT, config);

	if ((config & (APMU_PERF_EVENT | APMU_PERF_CHECK)) != APMU_PERF_ID_AND_CHECK(id))
		return "a named event takes no second name and no event term";
	if (config & RAW_FIELDS)
		return "a named event takes no port and no _ignore term";
	if (!apmu_look_up_event(id, named))
		return id == APMU_EVENT_LOST_TIME ? "only perf can count lost_time" :
						    "there is no such event";
	if (info && (named->info || named->code))
		return "only counts of requests or responses take an info operation";

	named->info |= info;
	return NULL;
}

/* Counts @named at @unit, whatever the source. */
static struct apmu_selector apmu_select_at(const struct apmu_unit *unit, const struct named *named)
{
	struct apmu_selector selector = {
		.filter = { .port = unit->port, .port_mask = APMU_MATCH_EXACTLY },
		.info = named->info,
		.evu_code = named->code,
	};

	if (!named->code) {
		selector.filter.event = named->measure->of_responses ? named->traffic->response :
								       named->traffic->request;
		selector.filter.event_mask = APMU_MATCH_EXACTLY;
	}

	return selector;
}

static const char *apmu_select_cpu(const struct apmu *apmu, const struct named *named,
				   unsigned int cpu, struct apmu_selector *selector)
{
	const struct apmu_core *core;

	if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return "there is no such CPU";

	core = &apmu->cores[cpu];
	if (named->code) {
		if (!apmu_unit_produces(core->evu, named))
			return "this CPU cannot produce the event";
		*selector = apmu_select_at(core->evu, named);
	} else if (named->traffic->unit == APMU_UNIT_CORE_SPU) {
		*selector = apmu_select_at(core->spu, named);
	} else {
		*selector = apmu_select_at(apmu->memory_spu, named);
		selector->filter.source = core->source;
		selector->filter.source_mask = APMU_MATCH_EXACTLY;
	}

	return NULL;
}

static const char *apmu_select_master(const struct apmu *apmu, const struct named *named,
				      unsigned int number, struct apmu_selector *selector)
{
	const struct apmu_master *master;

	if (number > apmu->nr_masters)
		return "there is no such master";
	if (named->code)
		return "only CPUs have core events";

	master = &apmu->masters[number - 1];
	if (named->traffic->unit == APMU_UNIT_MEMORY_SPU) {
		*selector = apmu_select_at(apmu->memory_spu, named);
		selector->filter.source = master->source;
		selector->filter.source_mask = APMU_MATCH_EXACTLY;
	} else if (master->port) {
		*selector = apmu_select_at(&apmu->units[master->port], named);
	} else {
		return "only this master's DRAM traffic can be seen";
	}

	return NULL;
}

bool apmu_master_has_event(const struct apmu *apmu, unsigned int master, u8 id)
{
	struct apmu_selector selector;
	struct named named;

	return apmu_look_up_event(id, &named) &&
	       !apmu_select_master(apmu, &named, master, &selector);
}

static const char *apmu_select_modes(const struct apmu *apmu, u8 modes,
				     struct apmu_selector *selector)
{
	struct apmu_filter *filter = &selector->filter;

	if (!modes)
		return NULL;
	if (!apmu->variant->has_privilege)
		return "this chip cannot tell user from kernel";
	if (!selector->evu_code)
		return "only core events tell user from kernel";

	/* User and firmware together would take two counters. Firmware works for the kernel. */
	filter->source = modes & APMU_IN_USER ? APMU_PRIVILEGE_USER : APMU_PRIVILEGE_KERNEL;
	filter->source_mask = APMU_PRIVILEGE_BITS;
	if (modes & APMU_IN_USER && modes & APMU_IN_KERNEL)
		filter->source_mask &= ~APMU_PRIVILEGE_KERNEL;
	else if (modes == (APMU_IN_KERNEL | APMU_IN_FIRMWARE))
		filter->source_mask &= ~APMU_PRIVILEGE_MACHINE_BIT;

	return NULL;
}

/* A total takes a counter for each unit, so that the events of single CPUs can share them. */
static const char *apmu_select_all(const struct apmu *apmu, const struct named *named,
				   struct apmu_event *event)
{
	for (int port = 1; port <= APMU_MAX_PORTS; port++) {
		const struct apmu_unit *unit = &apmu->units[port];

		if (apmu_unit_produces(unit, named))
			event->selectors[event->nr++] = apmu_select_at(unit, named);
		else if (named->code && unit->kind == APMU_UNIT_EVU)
			return "not every CPU can produce the event";
	}

	return event->nr ? NULL : "no CPU can produce the event";
}

static const char *apmu_decode_named(const struct apmu *apmu, u64 config, u32 info,
				     struct apmu_event *event)
{
	unsigned int source = FIELD_GET(APMU_PERF_SOURCE, config);
	unsigned int master = FIELD_GET(APMU_PERF_MASTER, config);
	struct named named;
	const char *why = apmu_decode_name(config, info, &named);

	if (why)
		return why;
	if (master && config & (APMU_PERF_ALL | APMU_PERF_SOURCE))
		return "a master's event takes no source, and is no _total";
	if (config & APMU_PERF_ALL)
		return source ? "a _total event takes no source" :
				apmu_select_all(apmu, &named, event);

	event->nr = 1;
	return master ? apmu_select_master(apmu, &named, master, event->selectors) :
			apmu_select_cpu(apmu, &named, source, event->selectors);
}

const char *apmu_event_decode(const struct apmu *apmu, const struct apmu_event_config *config,
			      struct apmu_event *event)
{
	u32 info;
	const char *why = apmu_decode_common(apmu, config, &info);

	event->nr = 0;
	if (why)
		return why;

	if (config->config & APMU_PERF_NAMED)
		why = apmu_decode_named(apmu, config->config, info, event);
	else
		why = apmu_decode_raw(apmu, config->config, info, event);
	for (int i = 0; !why && i < event->nr; i++)
		why = apmu_select_modes(apmu, config->modes, &event->selectors[i]);

	if (why)
		event->nr = 0;
	else
		event->is_max = apmu_info_is_max(event->selectors[0].info);

	return why;
}

const char *apmu_event_decode_on(const struct apmu *apmu, const struct apmu_event_config *config,
				 unsigned int cpu, struct apmu_selector *selector)
{
	struct named named;
	u32 info;
	const char *why = apmu_decode_common(apmu, config, &info);

	if (why)
		return why;
	if (!(config->config & APMU_PERF_NAMED))
		return "only named events can follow a task";
	if (config->config & (APMU_PERF_SOURCE | APMU_PERF_ALL | APMU_PERF_MASTER))
		return "an event that follows a task takes no source";

	why = apmu_decode_name(config->config, info, &named);
	if (why)
		return why;

	return apmu_select_cpu(apmu, &named, cpu, selector) ?:
	       apmu_select_modes(apmu, config->modes, selector);
}

int apmu_event_get(struct apmu *apmu, struct apmu_event *event, unsigned int flags,
		   const char *owner)
{
	for (int i = 0; i < event->nr; i++) {
		int err = apmu_counter_get(apmu, &event->claims[i], &event->selectors[i], flags,
					   owner);

		if (err) {
			while (i--)
				apmu_counter_put(&event->claims[i]);
			return err;
		}
	}

	return 0;
}

void apmu_event_put(struct apmu_event *event)
{
	for (int i = 0; i < event->nr; i++)
		apmu_counter_put(&event->claims[i]);
}

bool apmu_event_is_revoked(const struct apmu_event *event)
{
	for (int i = 0; i < event->nr; i++)
		if (READ_ONCE(event->claims[i].revoked))
			return true;

	return false;
}

u64 apmu_event_total(struct apmu_event *event)
{
	u64 total = 0;

	for (int i = 0; i < event->nr; i++) {
		u64 part = apmu_counter_total(&event->claims[i]);

		total = event->is_max ? max(total, part) : total + part;
	}

	return total;
}

struct apmu_selector apmu_milestone_selector(const struct apmu_unit *evu, unsigned int first,
					     unsigned int last)
{
	return (struct apmu_selector){
		.filter = { .port = evu->port, .port_mask = APMU_MATCH_EXACTLY },
		.info = apmu_info_op(APMU_OP_INCR_NEQ, last, first),
		.evu_code = APMU_EVU_CODE_MILESTONE,
	};
}
