/* SPDX-License-Identifier: GPL-2.0-only */
/* The driver as a whole: loading it, and seeing that it has cleaned up. */
#ifndef SOAK_DRIVER_H
#define SOAK_DRIVER_H

#include <stdbool.h>

#define RESCTRL		"/sys/class/apmu/apmu0/resctrl/"

bool driver_load(void);
/* Returns 0 or a negative errno. */
int driver_unload(void);

/* These log what they find. Only the last may be called without the driver. */
bool driver_is_idle(void);
bool all_event_slots_are_free(void);
bool driver_is_gone(void);

/* Opens the kernel's log at its end. */
int log_open(void);
/* Gives the next line and its level, or NULL. It is valid until the next call. */
const char *log_next(int log, int *level);

#endif
