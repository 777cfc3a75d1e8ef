// SPDX-License-Identifier: GPL-2.0-only
/* The benchmarks' stereo victim does the work that it claims to. */
#include <kselftest_harness.h>

#include "disparity.h"

FIXTURE(disparity) {
	struct stereo *stereo;
};

FIXTURE_VARIANT(disparity) {
	int upper, lower;
};

FIXTURE_VARIANT_ADD(disparity, two_depths) { 2, 6 };
FIXTURE_VARIANT_ADD(disparity, extremes) { STEREO_SHIFTS - 1, 0 };

FIXTURE_SETUP(disparity)
{
	self->stereo = malloc(sizeof(*self->stereo));
	ASSERT_NE(self->stereo, NULL);
}

FIXTURE_TEARDOWN(disparity)
{
	free(self->stereo);
}

/* Leaves out the blocks that cross the halves' border, or that one camera does not see whole. */
static int count_wrong(const struct stereo *stereo, int top, int shift)
{
	int wrong = 0;

	for (int y = top + STEREO_RADIUS; y < top + STEREO_HEIGHT / 2 - STEREO_RADIUS; y++)
		for (int x = shift + STEREO_RADIUS; x < STEREO_WIDTH - STEREO_RADIUS; x++)
			wrong += stereo->disparity[y][x] != shift;
	return wrong;
}

TEST_F(disparity, finds_the_shift_of_each_half)
{
	stereo_draw(self->stereo, variant->upper, variant->lower);
	stereo_match(self->stereo);

	EXPECT_EQ(count_wrong(self->stereo, 0, variant->upper), 0);
	EXPECT_EQ(count_wrong(self->stereo, STEREO_HEIGHT / 2, variant->lower), 0);
}

TEST_HARNESS_MAIN
