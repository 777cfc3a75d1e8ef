/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM apmu

#if !defined(APMU_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define APMU_TRACE_H

#include <linux/tracepoint.h>

#include "stall.h"

TRACE_DEFINE_ENUM(APMU_STALL_RELEASED);
TRACE_DEFINE_ENUM(APMU_STALL_INTERRUPTED);
TRACE_DEFINE_ENUM(APMU_STALL_BOOSTED);
TRACE_DEFINE_ENUM(APMU_STALL_RESPITE);
TRACE_DEFINE_ENUM(APMU_STALL_ABANDONED);

DECLARE_EVENT_CLASS(apmu_throttle_ring,
		    TP_PROTO(unsigned long ip),
		    TP_ARGS(ip),
		    TP_STRUCT__entry(__field(unsigned long, ip)),
		    TP_fast_assign(__entry->ip = ip;),
		    TP_printk("ip=%pS", (void *)__entry->ip));

DEFINE_EVENT(apmu_throttle_ring, apmu_throttle_begin,
	     TP_PROTO(unsigned long ip),
	     TP_ARGS(ip));

/* The CPU is wanted, but runs code that must not be stalled. */
DEFINE_EVENT(apmu_throttle_ring, apmu_throttle_defer,
	     TP_PROTO(unsigned long ip),
	     TP_ARGS(ip));

TRACE_EVENT(apmu_throttle_end,
	    TP_PROTO(u64 ns, enum apmu_stall_end end, unsigned int group),
	    TP_ARGS(ns, end, group),
	    TP_STRUCT__entry(__field(u64, ns) __field(int, end) __field(u32, group)),
	    TP_fast_assign(__entry->ns = ns; __entry->end = end; __entry->group = group;),
	    TP_printk("ns=%llu end=%s group=%u", __entry->ns,
		      __print_symbolic(__entry->end,
				       { APMU_STALL_RELEASED, "released" },
				       { APMU_STALL_INTERRUPTED, "interrupted" },
				       { APMU_STALL_BOOSTED, "boosted" },
				       { APMU_STALL_RESPITE, "respite" },
				       { APMU_STALL_ABANDONED, "abandoned" }),
		      __entry->group));

/* The first critical task has become runnable, or the last has ceased to be. */
TRACE_EVENT(apmu_critical,
	    TP_PROTO(bool runnable),
	    TP_ARGS(runnable),
	    TP_STRUCT__entry(__field(u32, runnable)),
	    TP_fast_assign(__entry->runnable = runnable;),
	    TP_printk("runnable=%u", __entry->runnable));

TRACE_EVENT(apmu_regulator_update,
	    TP_PROTO(u32 rows, u32 period),
	    TP_ARGS(rows, period),
	    TP_STRUCT__entry(__field(u32, rows) __field(u32, period)),
	    TP_fast_assign(__entry->rows = rows; __entry->period = period;),
	    TP_printk("rows=%u period=%u", __entry->rows, __entry->period));

#endif /* APMU_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH stall
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
