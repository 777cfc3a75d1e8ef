// SPDX-License-Identifier: GPL-2.0-only
/* Who holds the counters, for "apmu info" and for the sentences that refuse a claim. */
#include <linux/kernel.h>

#include "internal.h"

unsigned int apmu_counters_free(struct apmu *apmu)
{
	return APMU_NR_COUNTERS - hweight_long(READ_ONCE(apmu->counters->used));
}

unsigned int apmu_counters_available(struct apmu *apmu)
{
	return APMU_NR_COUNTERS - hweight_long(READ_ONCE(apmu->counters->firm));
}

static struct apmu_claim *apmu_first_claim_of(struct apmu_counter *counter, const char *owner)
{
	struct apmu_claim *claim;

	list_for_each_entry(claim, &counter->claims, node)
		if (!strcmp(claim->owner, owner))
			return claim;

	return NULL;
}

unsigned int apmu_counter_owners(struct apmu *apmu, unsigned int index, char *buf, size_t size)
{
	struct apmu_counter *counter = &apmu->counters->counter[index];
	int length = scnprintf(buf, size, "%s", "");
	struct apmu_claim *claim;
	unsigned int users = 0;
	unsigned long flags;

	raw_spin_lock_irqsave(&apmu->counters->lock, flags);
	list_for_each_entry(claim, &counter->claims, node) {
		users++;
		if (claim == apmu_first_claim_of(counter, claim->owner))
			length += scnprintf(buf + length, size - length, "%s%s",
					    length ? ", " : "", claim->owner);
	}
	raw_spin_unlock_irqrestore(&apmu->counters->lock, flags);

	return users;
}

/* How many counters @claim's owner holds, or 0 if @claim is not the first of its claims. */
static unsigned int apmu_tally_owner(struct apmu_counters *counters, struct apmu_claim *claim)
{
	unsigned int held = 0;

	lockdep_assert_held(&counters->lock);
	for (int i = 0; i < APMU_NR_COUNTERS; i++) {
		struct apmu_claim *found = apmu_first_claim_of(&counters->counter[i], claim->owner);

		if (found && !held++ && found != claim)
			return 0;
	}

	return held;
}

int apmu_counters_owners(struct apmu *apmu, char *buf, size_t size)
{
	struct apmu_counters *counters = apmu->counters;
	struct apmu_claim *claim;
	unsigned long flags;
	int length = 0;

	raw_spin_lock_irqsave(&counters->lock, flags);
	for (int i = 0; i < APMU_NR_COUNTERS; i++) {
		list_for_each_entry(claim, &counters->counter[i].claims, node) {
			unsigned int held = apmu_tally_owner(counters, claim);

			if (held)
				length += scnprintf(buf + length, size - length, "%s%s (%u)",
						    length ? ", " : "", claim->owner, held);
		}
	}
	raw_spin_unlock_irqrestore(&counters->lock, flags);

	return length ?: scnprintf(buf, size, "nobody");
}
