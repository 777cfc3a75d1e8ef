// SPDX-License-Identifier: GPL-2.0-only
/* Rewrites its state without rest. Between two hooks, all of @words are equal. */
#include <apmu/policy.h>

#include "test_policies.h"

struct churn {
	uint32_t left;
	uint32_t words[CHURN_WORDS];
	uint32_t right;
	uint32_t mismatches;
};

static void period(struct churn *state)
{
	for (int i = 0; i < CHURN_WORDS; i++)
		state->words[i]++;
	state->mismatches += state->left != state->right;
}

APMU_STATE(struct churn);
APMU_PARAM(struct churn, left, 0, UINT32_MAX);
APMU_PARAM(struct churn, right, 0, UINT32_MAX);
APMU_SHOW_ARRAY(struct churn, words);
APMU_SHOW(struct churn, mismatches);

APMU_POLICY(.name = "churn", .period = 500, APMU_ON(PERIOD, period));
