/* SPDX-License-Identifier: GPL-2.0-only */
/* The driver's resctrl directory. @group is a group's name, or a directory such as "info". */
#ifndef APMU_RESCTRL_H
#define APMU_RESCTRL_H

#include <stdbool.h>

#include "output.h"

#define DEFAULT_GROUP	"default"

/* Keeps other programs that follow resctrl's locking convention out, until we exit. */
void resctrl_lock(void);

/* The text is valid until the next call. It is empty if the group has just been deleted. */
const char *resctrl_read(const char *group, const char *file);
/* Returns false if the write is refused, and resctrl_error() then says why. */
bool resctrl_write(const char *group, const char *file, const char *text);
const char *resctrl_error(void);

/* The groups' names: the default group, then the others in order. */
json_object *resctrl_groups(void);
bool resctrl_has_group(const char *name);

#endif
