// SPDX-License-Identifier: GPL-2.0-only
/* Adds up a table by rows or by columns. The work is the same; the memory traffic is not. */
#include <stdio.h>
#include <string.h>

#define SIDE	256

static int table[SIDE][SIDE];

int main(int argc, char **argv)
{
	int by_columns = argc > 1 && !strcmp(argv[1], "columns");
	long sum = 0;

	for (int i = 0; i < SIDE; i++)
		for (int j = 0; j < SIDE; j++)
			table[i][j] = i + j;
	for (int pass = 0; pass < 10; pass++)
		for (int i = 0; i < SIDE; i++)
			for (int j = 0; j < SIDE; j++)
				sum += by_columns ? table[j][i] : table[i][j];
	printf("sum: %ld\n", sum);
	return 0;
}
