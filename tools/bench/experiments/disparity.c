// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "disparity.h"

#define GREY_LEVELS	256

void stereo_draw(struct stereo *stereo, int upper, int lower)
{
	unsigned int seed = 1;

	memset(stereo, 0, sizeof(*stereo));
	for (int y = 0; y < STEREO_HEIGHT; y++) {
		int shift = y < STEREO_HEIGHT / 2 ? upper : lower;

		for (int x = 0; x < STEREO_WIDTH; x++) {
			stereo->left[y][x] = rand_r(&seed) % GREY_LEVELS;
			if (x >= shift)
				stereo->right[y][x - shift] = stereo->left[y][x];
		}
	}
}

static void compare(struct stereo *stereo, int shift)
{
	for (int y = 0; y < STEREO_HEIGHT; y++) {
		for (int x = 0; x < STEREO_WIDTH; x++) {
			int32_t other = x >= shift ? stereo->right[y][x - shift] : 0;
			int32_t difference = stereo->left[y][x] - other;

			stereo->error[y][x] = difference * difference;
		}
	}
}

static void integrate(struct stereo *stereo)
{
	for (int y = 0; y < STEREO_HEIGHT; y++) {
		uint32_t row = 0;

		for (int x = 0; x < STEREO_WIDTH; x++) {
			row += stereo->error[y][x];
			stereo->integral[y + 1][x + 1] = stereo->integral[y][x + 1] + row;
		}
	}
}

static void keep_better(struct stereo *stereo, int shift)
{
	for (int y = STEREO_RADIUS; y < STEREO_HEIGHT - STEREO_RADIUS; y++) {
		const uint32_t *above = stereo->integral[y - STEREO_RADIUS];
		const uint32_t *below = stereo->integral[y + STEREO_RADIUS + 1];

		for (int x = STEREO_RADIUS; x < STEREO_WIDTH - STEREO_RADIUS; x++) {
			int from = x - STEREO_RADIUS, to = x + STEREO_RADIUS + 1;
			uint32_t block = below[to] - below[from] - above[to] + above[from];

			if (!shift || block < stereo->best[y][x]) {
				stereo->best[y][x] = block;
				stereo->disparity[y][x] = shift;
			}
		}
	}
}

void stereo_match(struct stereo *stereo)
{
	for (int shift = 0; shift < STEREO_SHIFTS; shift++) {
		compare(stereo, shift);
		integrate(stereo);
		keep_better(stereo, shift);
	}
}
