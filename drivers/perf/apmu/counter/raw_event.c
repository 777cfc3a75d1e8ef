// SPDX-License-Identifier: GPL-2.0-only
/* Events that are given as the fields of a packet, not by name. */
#include "internal.h"

/* One packet field of a raw event. */
struct apmu_raw_field {
	unsigned int value;
	unsigned int ignore;
};

static bool apmu_raw_matches(struct apmu_raw_field field, unsigned int first, unsigned int last)
{
	for (unsigned int value = first; value <= last; value++)
		if ((value & ~field.ignore) == field.value)
			return true;

	return false;
}

static bool apmu_unit_sends(const struct apmu_unit *unit, struct apmu_raw_field id,
			    struct apmu_raw_field source)
{
	if (unit->kind == APMU_UNIT_OTHER)
		return true;

	/* A core's SPU sends one bit of the AXI ID as the source. */
	return apmu_raw_matches(id, APMU_SPU_READ, APMU_SPU_WRITE_RESPONSE) &&
	       (unit->kind != APMU_UNIT_CORE_SPU || apmu_raw_matches(source, 0, 1));
}

static u8 apmu_widen(u8 low, u64 high)
{
	return high ? low | BIT(4) : low;
}

const char *apmu_decode_raw(const struct apmu *apmu, u64 config, u32 info,
			    struct apmu_event *event)
{
	struct apmu_raw_field id = {
		FIELD_GET(APMU_PERF_EVENT, config), FIELD_GET(APMU_PERF_EVENT_IGNORE, config)
	};
	struct apmu_raw_field source = {
		FIELD_GET(APMU_PERF_SOURCE, config),
		apmu_widen(FIELD_GET(APMU_PERF_SOURCE_IGNORE, config),
			   config & APMU_PERF_SOURCE_IGNORE_HIGH)
	};
	struct apmu_raw_field port = {
		apmu_widen(FIELD_GET(APMU_PERF_PORT, config), config & APMU_PERF_PORT_HIGH),
		apmu_widen(FIELD_GET(APMU_PERF_PORT_IGNORE, config),
			   config & APMU_PERF_PORT_IGNORE_HIGH)
	};
	bool covers_evu = false, covers_other = false;
	struct apmu_selector selector = { .info = info };

	if (config & (APMU_PERF_CHECK | APMU_PERF_ALL | APMU_PERF_MASTER))
		return "check, all and master belong to named events";
	if (!id.value || id.value >> APMU_EVENT_BITS)
		return "a raw event must be 1 to 15";
	if (source.value >> apmu->variant->source_bits)
		return "a raw source must be 0 to 15, or to 31 with more than four cores";
	if (id.value & id.ignore || source.value & source.ignore || port.value & port.ignore)
		return "a value has a bit that its _ignore term ignores";

	selector.filter = (struct apmu_filter){
		.port_mask = APMU_MATCH_EXACTLY,
		.source = source.value,
		.source_mask = apmu_mask_ignoring(source.ignore, apmu->variant->source_bits),
		.event = id.value,
		.event_mask = ~id.ignore,
	};
	for (int i = 1; i <= APMU_MAX_PORTS; i++) {
		const struct apmu_unit *unit = &apmu->units[i];

		if (unit->kind == APMU_UNIT_NONE || !apmu_raw_matches(port, i, i))
			continue;
		if (unit->kind == APMU_UNIT_EVU) {
			covers_evu = true;
			continue;
		}
		covers_other = true;
		selector.filter.port = i;
		if (apmu_unit_sends(unit, id, source))
			event->selectors[event->nr++] = selector;
	}

	if (!covers_other)
		return covers_evu ? "a core's event unit has named events only" :
				    "there is no such port";
	if (!event->nr)
		return "no unit on that port sends such an event from such a source";

	/*
	 * One counter can watch all the ports, unless it would drop packets that
	 * arrive together (E7) or pick up whatever is in an EVU's slots.
	 */
	if (event->nr > 1 && !info && !covers_evu) {
		struct apmu_filter *filter = &event->selectors[0].filter;

		filter->port = port.value;
		filter->port_mask = apmu_mask_ignoring(port.ignore, apmu->variant->port_bits);
		event->nr = 1;
	}

	return NULL;
}
