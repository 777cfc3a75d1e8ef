/* SPDX-License-Identifier: GPL-2.0-only */
/* The soak's users of the driver. */
#ifndef SOAK_CLIENTS_H
#define SOAK_CLIENTS_H

#include <stdbool.h>
#include <stdlib.h>

#include "workloads.h"

#define NR_GROUPS	3
#define GROUP_NAME(n)	((char []){ 'a' + (n), '\0' })

/**
 * struct client - one kind of user
 * @name: for the log
 * @pins_driver: the module cannot be removed under it
 * @act: does one random thing. It returns false if other clients were in the
 *       way, and ends the process at any other failure.
 */
struct client {
	const char *name;
	bool pins_driver;
	bool (*act)(void);
};

#define NR_CLIENTS	8
extern const struct client clients[NR_CLIENTS];
/* Set up once for all clients, as that takes longer than most of them live. */
extern struct workload client_load;

static inline unsigned int random_below(unsigned int limit)
{
	return random() % limit;
}

#define ONE_OF(type, ...) ({						\
	type choices_[] = { __VA_ARGS__ };				\
									\
	choices_[random_below(sizeof(choices_) / sizeof(type))];	\
})

#endif
