// SPDX-License-Identifier: GPL-2.0-only
/* The cores' event units. The counter layer's lock protects the slots. */
#include <linux/bitops.h>
#include <linux/errno.h>

#include "hw.h"

void apmu_evu_reset(struct apmu_unit *evu)
{
	for (int slot = 0; slot < APMU_EVU_NR_SLOTS; slot++)
		writel(0, evu->regs + APMU_EVU_SLOT(slot));
	apmu_milestones_set(evu, NULL);
}

int apmu_evu_slot_get(struct apmu_unit *evu, u8 code)
{
	int free = -EBUSY;

	for (int slot = APMU_EVU_NR_SLOTS - 1; slot >= 0; slot--) {
		if (!evu->slots[slot].users) {
			free = slot;
		} else if (evu->slots[slot].code == code) {
			evu->slots[slot].users++;
			return slot;
		}
	}

	if (free >= 0) {
		evu->slots[free].code = code;
		evu->slots[free].users = 1;
		writel(code, evu->regs + APMU_EVU_SLOT(free));
	}

	return free;
}

void apmu_evu_slot_put(struct apmu_unit *evu, unsigned int slot)
{
	if (!--evu->slots[slot].users)
		writel(0, evu->regs + APMU_EVU_SLOT(slot));
}

int apmu_milestones_get(struct apmu_unit *evu)
{
	return test_and_set_bit_lock(0, &evu->milestones_taken) ? -EBUSY : 0;
}

void apmu_milestones_put(struct apmu_unit *evu)
{
	apmu_milestones_set(evu, NULL);
	clear_bit_unlock(0, &evu->milestones_taken);
}

void apmu_milestones_set(struct apmu_unit *evu, const u64 pc[APMU_EVU_NR_MILESTONES])
{
	for (int m = 0; m < APMU_EVU_NR_MILESTONES; m++) {
		void __iomem *low = evu->regs + APMU_EVU_MILESTONE(m);

		/* An address takes two writes (S8). It stays odd until both have landed. */
		writel_relaxed(APMU_MILESTONE_OFF, low);
		if (!pc || pc[m] == APMU_MILESTONE_OFF)
			continue;
		writel_relaxed(upper_32_bits(pc[m]), low + sizeof(u32));
		writel_relaxed(lower_32_bits(pc[m]), low);
	}
}
