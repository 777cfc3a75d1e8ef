/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The keeper is a shell that waits for this process to end, and then runs a script. As it is no
 * apmu process, it outlives even "kill -9 $(pidof apmu)". There is one at a time.
 */
#ifndef APMU_KEEPER_H
#define APMU_KEEPER_H

/* In @script, "$APMU_KEEPER" is this program and "$@" are @arguments, which end with NULL. */
void keeper_start(const char *script, const char * const *arguments);
/* Has the script run now, and waits for it. */
void keeper_finish(void);
/* Ends the keeper without the script. */
void keeper_dismiss(void);

#endif
