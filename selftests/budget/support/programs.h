/* SPDX-License-Identifier: GPL-2.0-only */
/* Ordinary programs whose traffic a budget could miss. None of them ever returns. */
#ifndef BUDGET_PROGRAMS_H
#define BUDGET_PROGRAMS_H

#include <stdint.h>
#include <sys/types.h>

/* In memory that the test shares with the program. */
struct program {
	void (*run)(struct program *program);
	pid_t pid;
	int cpu;
	/* Raised once it is set up, and for every piece of work after that. */
	uint64_t progress;
};

/* Starts @run on @cpu, in the group @group unless that is NULL, and waits until it is set up. */
struct program *program_start(void (*run)(struct program *), int cpu, const char *group);
void program_kill(struct program *program);
void program_advance(struct program *program);
uint64_t program_progress(const struct program *program);
/* Pieces of work in a millisecond, over the next @ms. */
double program_rate(const struct program *program, unsigned int ms);
void program_move(const struct program *program, int cpu);

void run_hog(struct program *program);
void run_dram_hog(struct program *program);
/* 20 threads that each sleep for about 1 ms in a loop. */
void run_sleepers(struct program *program);
/* As cyclictest: 24 real-time threads that wake at 1 kHz. */
void run_cyclic(struct program *program);
/* A hog that samples itself with cpu-clock at 4 kHz. */
void run_sampled_hog(struct program *program);
/* A hog that holds a priority-inheriting mutex, which a real-time thread wants. */
void run_boosted_hog(struct program *program);
/* As dd if=/dev/zero bs=2M. */
void run_dd(struct program *program);
void run_forks(struct program *program);
/* A hog with a 4 kHz interval timer, which also signals itself. */
void run_signals(struct program *program);
/* A hog with a 4 kHz timer whose signal is SIGTSTP. */
void run_orphaned_stops(struct program *program);
void run_page_faults(struct program *program);
/* Writes a file and reads it back, 2 MiB in a call. */
void run_file_io(struct program *program);

#endif
