/* SPDX-License-Identifier: GPL-2.0-only */
/* The actions of "apmu budget". Each gets the arguments from its own name on. */
#ifndef APMU_ACTIONS_H
#define APMU_ACTIONS_H

#include "common/output.h"

/* set.c */
void do_set(int argc, char **argv);
void do_run(int argc, char **argv);
void do_shield(int argc, char **argv);

/* clear.c */
void do_unshield(int argc, char **argv);
void do_clear(int argc, char **argv);

/* show.c */
void do_show(int argc, char **argv);

/* save.c */
void do_save(int argc, char **argv);
void do_restore(int argc, char **argv);

#endif
