// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copying to and from the scratchpads. They take only aligned words (E11), which
 * memcpy_fromio() does not promise, and a write corrupts a running PE (E12).
 */
#include "internal.h"

u32 apmu_pe_get(struct apmu_pe *pe, u32 offset)
{
	lockdep_assert_held(&pe->lock);
	return readl_relaxed(pe->dspm + offset);
}

void apmu_pe_get_words(struct apmu_pe *pe, u32 offset, void *data, size_t size)
{
	lockdep_assert_held(&pe->lock);
	__ioread32_copy(data, pe->dspm + offset, size / sizeof(u32));
}

void apmu_pe_set_words(struct apmu_pe *pe, u32 offset, const void *data, size_t size)
{
	lockdep_assert_held(&pe->lock);
	__iowrite32_copy(pe->dspm + offset, data, size / sizeof(u32));
}

void apmu_pe_set(struct apmu_pe *pe, u32 offset, u32 value)
{
	apmu_pe_set_words(pe, offset, &value, sizeof(value));
}

void apmu_pe_read(struct apmu_pe *pe, u32 offset, void *data, size_t size)
{
	unsigned long flags;

	for (size_t done = 0; done < size; done += APMU_PE_CHUNK) {
		raw_spin_lock_irqsave(&pe->lock, flags);
		apmu_pe_get_words(pe, offset + done, data + done,
				  min_t(size_t, size - done, APMU_PE_CHUNK));
		raw_spin_unlock_irqrestore(&pe->lock, flags);
	}
}
