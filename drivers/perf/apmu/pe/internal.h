/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of this folder share. Others use pe.h. */
#ifndef APMU_PE_INTERNAL_H
#define APMU_PE_INTERNAL_H

#include <linux/math64.h>

#include "pe.h"

/* How long to wait for the runtime's answer with interrupts off: 10 us at 250 MHz. */
#define APMU_PE_ANSWER_CYCLES	2500
/* A runtime that has not answered for this long is in a hook that has passed its limit. */
#define APMU_PE_SILENCE_CYCLES	(APMU_PE_HOOK_LIMIT + APMU_PE_ANSWER_CYCLES)

/* These need &apmu_pe.lock. */
void apmu_pe_send(struct apmu_pe *pe, u32 command);
bool apmu_pe_await(struct apmu_pe *pe, u32 offset, u32 value, bool equal);
bool apmu_pe_try_pause(struct apmu_pe *pe);
void apmu_pe_stall(struct apmu_pe *pe);
bool apmu_pe_boot_paused(struct apmu_pe *pe);
void apmu_pe_declare_dead(struct apmu_pe *pe);
void apmu_pe_note_silence(struct apmu_pe *pe);
void apmu_pe_note_evictions(struct apmu_pe *pe);

void apmu_pe_watchdog_init(struct apmu_pe *pe);
void apmu_pe_watchdog_start(struct apmu_pe *pe);
void apmu_pe_mailbox_init(struct apmu_pe *pe);

#endif /* APMU_PE_INTERNAL_H */
