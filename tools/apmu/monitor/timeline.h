/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A timeline in the Trace Event format, in which a track is a "process". Events are kept as
 * numbers until the end, because printing them would disturb what is being recorded.
 */
#ifndef APMU_TIMELINE_H
#define APMU_TIMELINE_H

#include "common/output.h"

#define WHOLE_GROUP	(-1)

enum timeline_kind { TIMELINE_BANDWIDTH, TIMELINE_STALL, TIMELINE_JOB_BEGINS, TIMELINE_JOB_ENDS };

/**
 * struct timeline_event - something that happened
 * @ns: when it began, on CLOCK_MONOTONIC
 * @kind: what it is
 * @track: from timeline_add_track()
 * @tid: the thread of a stall, or of a job that ends
 * @duration_ns: of a stall
 * @cpu: whose bandwidth it is, or %WHOLE_GROUP
 * @read: MiB/s, until the track's next bandwidth
 * @written: likewise
 */
struct timeline_event {
	uint64_t ns;
	enum timeline_kind kind;
	int track;
	union {
		struct {
			uint32_t tid;
			uint64_t duration_ns;
		};
		struct {
			int cpu;
			float read, written;
		};
	};
};

struct timeline {
	json_object *tracks, *thread_names;
	struct timeline_event *events;
	size_t nr, room;
};

void timeline_init(struct timeline *timeline);
int timeline_add_track(struct timeline *timeline, const char *name);
/* Events may come in any order. */
void timeline_add(struct timeline *timeline, struct timeline_event event);
/* With NULL for @name, it is looked up if the thread has none yet. */
void timeline_name_thread(struct timeline *timeline, uint32_t tid, const char *name);
/* A job that was under way at @start or @end is cut off there. */
void timeline_print(struct timeline *timeline, uint64_t start, uint64_t end);

#endif
