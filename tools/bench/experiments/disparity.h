/* SPDX-License-Identifier: GPL-2.0-only */
/* Stereo depth by block matching, one whole-image pass after another. */
#ifndef BENCH_DISPARITY_H
#define BENCH_DISPARITY_H

#include <stdint.h>

#define STEREO_WIDTH	128
#define STEREO_HEIGHT	96
/* The shifts tried are 0 to one less than this. */
#define STEREO_SHIFTS	8
/* A block reaches this far from its centre. */
#define STEREO_RADIUS	3

/**
 * struct stereo - a pair of images and all that matching them needs
 * @left: one image
 * @right: the other, where each thing lies further left by its disparity
 * @disparity: the result, for each pixel of @left whose block is inside the image
 * @error: each pixel's squared difference at the current shift
 * @integral: the sum of @error above and to the left
 * @best: the least error of each pixel's block so far
 */
struct stereo {
	int32_t left[STEREO_HEIGHT][STEREO_WIDTH];
	int32_t right[STEREO_HEIGHT][STEREO_WIDTH];
	int32_t disparity[STEREO_HEIGHT][STEREO_WIDTH];
	uint32_t error[STEREO_HEIGHT][STEREO_WIDTH];
	uint32_t integral[STEREO_HEIGHT + 1][STEREO_WIDTH + 1];
	uint32_t best[STEREO_HEIGHT][STEREO_WIDTH];
};

/* Draws a random texture whose upper and lower halves have these disparities. */
void stereo_draw(struct stereo *stereo, int upper, int lower);
void stereo_match(struct stereo *stereo);

#endif
