/* SPDX-License-Identifier: GPL-2.0-only */
/* What functions.S defines. */
#ifndef PROFILE_FUNCTIONS_H
#define PROFILE_FUNCTIONS_H

typedef void function_t(char *buffer, long call);

/* These keep to the registers that call_repeatedly() leaves them. */
function_t sixteen_loads, three_returns, four_levels, tiny, tail_call, loads_at_entry;
function_t loads_after_exit;

long fibonacci(long n);

void call_repeatedly(char *buffer, long calls, function_t *function, long offset_mask,
		     long gap_mask);

#endif
