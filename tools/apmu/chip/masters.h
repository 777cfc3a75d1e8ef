/* SPDX-License-Identifier: GPL-2.0-only */
/* Bus masters other than the CPUs, which only revision c tells apart. */
#ifndef APMU_MASTERS_H
#define APMU_MASTERS_H

#include "common/output.h"
#include "common/rates.h"

#define MAX_MASTERS	15

struct masters {
	json_object *list;
	struct rates rates[MAX_MASTERS];
};

/* A row for each, with its number as "master", and its "name". */
json_object *list_masters(void);
/* How many of them have an SPU, which sees their requests to the LLC. */
unsigned int count_masters_with_spus(void);
/* Starts counting their DRAM traffic. */
void masters_open(struct masters *masters);
/* The same rows, with "mem_read_mib_s" and "mem_write_mib_s" since the last call. */
json_object *masters_update(struct masters *masters);

#endif
