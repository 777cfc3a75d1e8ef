/* SPDX-License-Identifier: GPL-2.0-only */
/* Texts for the files of budgets, which differ from chip to chip. They are never freed. */
#ifndef SELFTESTS_CHIP_H
#define SELFTESTS_CHIP_H

#include <stdbool.h>
#include <sys/sysinfo.h>

#define ALL_CPUS	((1U << get_nprocs_conf()) - 1)

/* The LLC sees two bits of a source, so only up to four cores have a mask each. */
bool chip_has_way_masks(void);
/* ACT takes three counters and a doorbell for each CPU, and the PE one. */
bool chip_fits_act_on_all_cpus(void);
/* @text, without its lines about L3 if this chip has no way masks. */
const char *fit_to_chip(const char *text);

/* @start, with a range from its last number to the chip's last CPU: "0,2" gives "0,2-7". */
const char *up_to_last_cpu(const char *start);
/* With a digit for every four CPUs of the chip, as the kernel prints it. */
const char *mask_of_cpus(unsigned int cpus);

#endif
