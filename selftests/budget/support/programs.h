/* SPDX-License-Identifier: GPL-2.0-only */
/* Ordinary programs whose traffic a budget could miss. None of them ever returns. */
#ifndef BUDGET_PROGRAMS_H
#define BUDGET_PROGRAMS_H

#include <semaphore.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* In memory that the test shares with the program. */
struct program {
	void (*run)(struct program *program);
	pid_t pid;
	int cpu;
	/* Raised once it is set up, and then for every piece of work. Hogs count accesses. */
	uint64_t progress;
	sem_t released;
};

/* Starts @run on @cpu, in the group @group unless that is NULL, and waits until it is set up. */
struct program *program_start(void (*run)(struct program *), int cpu, const char *group);
void program_kill(struct program *program);
void program_advance(struct program *program);
/* A program that is set up calls the first, and sleeps until the test calls the second. */
void program_await_release(struct program *program);
void program_release(struct program *program);
uint64_t program_progress(const struct program *program);
/* Pieces of work in a millisecond, over the next @ms. */
double program_rate(const struct program *program, unsigned int ms);
void program_move(const struct program *program, int cpu);

/* Lets the caller run on CPUs 1-3. */
void spread_over_cpus(void);
/* Private memory. @flags are more of mmap()'s. */
char *map_block(size_t bytes, int flags);

/* The workloads LLCr, MMr, MMrw, chase and compute. */
void run_hog(struct program *program);
void run_dram_hog(struct program *program);
void run_dram_writer(struct program *program);
void run_chase(struct program *program);
void run_compute(struct program *program);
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

/* yes | gzip | gunzip | md5sum, on CPUs 1-3. */
void run_pipeline(struct program *program);
/* Starts true, again and again. */
void run_spawns(struct program *program);
/* Writes files in a tmpfs, and deletes them. */
void run_tmpfs_files(struct program *program);
void run_sendfile(struct program *program);
void run_populate(struct program *program);
/* Sends to itself over the loopback device. */
void run_tcp(struct program *program);
/* As run_dd(), through io_uring: in the call, in a worker thread, and in a polling thread. */
void run_io_uring(struct program *program);
void run_io_uring_worker(struct program *program);
void run_io_uring_sqpoll(struct program *program);
/* Once released, each of these frees 64 MiB in one call, and does no more. */
void run_large_exit(struct program *program);
void run_large_munmap(struct program *program);
void run_large_unlink(struct program *program);
/* Once released, it clears 8 MiB in one call, and then is a DRAM hog. */
void run_long_call_then_hog(struct program *program);

#endif
