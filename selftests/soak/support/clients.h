/* SPDX-License-Identifier: GPL-2.0-only */
/* The soak's users of the driver. */
#ifndef SOAK_CLIENTS_H
#define SOAK_CLIENTS_H

#include <stdbool.h>
#include <stdlib.h>

#include "workloads.h"

#define NR_GROUPS	3
/* It is named as one more of those. */
#define CONTAINER_GROUP	"d"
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

/* The status of a client's child that found other clients in its way. */
#define EXIT_REFUSED	2

#define NR_CLIENTS	11
extern const struct client clients[NR_CLIENTS];
/* Set up once for all clients, as that takes longer than most of them live. */
extern struct workload client_load;

/* Whether @result is a success. A failure must have one of the errnos that follow. */
#define WORKED(result, ...)	worked(#result, result, (int []){ __VA_ARGS__, 0 })
bool worked(const char *what, int result, const int *excuses);

/* Misses every cache @lines times, on some CPU. */
void make_traffic(unsigned int lines);

bool wander_among_groups(void);
bool run_container(void);
bool run_shielded_jobs(void);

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
