// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#include "bench.h"
#include "disparity.h"
#include "victims.h"

#define TEXT_FILE	"/tmp/apmu-bench.txt"
#define TEXT_LINES	600

#define JOB_PERIODS	150
/* No divisor of the tick, so that jobs meet it in every phase. */
#define JOB_PERIOD_NS	(1300 * NS_PER_US)
#define JOB_BYTES	(32 << 10)

static struct stereo *stereo;
static struct workload llc_chase, dram_chase, job_chase;
static int log_file;

static uint64_t match_images(__attribute__((unused)) const struct victim *victim)
{
	uint64_t start = workload_now_ns();

	stereo_match(stereo);
	return workload_now_ns() - start;
}

static uint64_t chase_in_llc(__attribute__((unused)) const struct victim *victim)
{
	return workload_run(&llc_chase, WORKLOAD_ACCESSES(1 << 17), NULL).ns;
}

static uint64_t chase_in_dram(__attribute__((unused)) const struct victim *victim)
{
	return workload_run(&dram_chase, WORKLOAD_ACCESSES(1 << 16), NULL).ns;
}

static uint64_t run_command(const struct victim *victim)
{
	uint64_t start = workload_now_ns();

	run_program(victim->argv);
	return workload_now_ns() - start;
}

/* flock() takes a spinlock of the file's, and pwrite() a lock that sleeps. */
static void do_job(void)
{
	workload_step(&job_chase, JOB_BYTES / WORKLOAD_LINE_BYTES);
	if (flock(log_file, LOCK_SH) || pwrite(log_file, "done\n", 5, 0) < 0 ||
	    flock(log_file, LOCK_UN))
		err(EXIT_FAILURE, CONTENDED_FILE);
}

static void set_scheduler(int policy)
{
	struct sched_param parameters = { sched_get_priority_max(policy) };

	if (sched_setscheduler(0, policy, &parameters))
		err(EXIT_FAILURE, "sched_setscheduler");
}

static uint64_t run_jobs(__attribute__((unused)) const struct victim *victim)
{
	uint64_t worst = 0, release, now, end;

	set_scheduler(SCHED_FIFO);
	do_job();
	now = workload_now_ns();
	release = now;
	end = now + JOB_PERIODS * JOB_PERIOD_NS;
	while (now < end) {
		/* A late job costs its successors their turns, so lateness does not add up. */
		while (release <= now)
			release += JOB_PERIOD_NS;
		sleep_until(release);
		do_job();
		now = workload_now_ns();
		worst = MAX(worst, now - release);
	}
	set_scheduler(SCHED_OTHER);
	return worst;
}

static const char query[] =
	"CREATE TABLE t AS SELECT value * 7919 % 1009 AS k FROM generate_series(1, 500);"
	"CREATE INDEX i ON t(k); SELECT count(*) FROM t a JOIN t b ON a.k = b.k + 1;";

const struct victim victims[NR_VICTIMS] = {
	{ "disparity", .run = match_images },
	{ "chase-llc", .run = chase_in_llc },
	{ "chase-dram", .run = chase_in_dram },
	{ "gzip", run_command, .argv = { "gzip", "-c", TEXT_FILE } },
	{ "sort", run_command, .argv = { "busybox", "sort", TEXT_FILE } },
	{ "grep", run_command, .argv = { "grep", "-E", "([0-9])[a-f]+.*[0-4]{3}", TEXT_FILE } },
	{ "sqlite3", run_command, .argv = { "sqlite3", ":memory:", query } },
	{ "periodic", run_jobs, .periodic = true },
};

static void write_text_file(void)
{
	FILE *file = fopen(TEXT_FILE, "w");
	unsigned int seed = 1;

	if (!file)
		err(EXIT_FAILURE, TEXT_FILE);
	for (int line = 0; line < TEXT_LINES; line++)
		fprintf(file, "sensor %08x sent reading %d\n", rand_r(&seed), line);
	if (fclose(file))
		err(EXIT_FAILURE, TEXT_FILE);
}

void victims_prepare(void)
{
	stereo = shared_memory(sizeof(*stereo));
	stereo_draw(stereo, 2, 6);
	prepare_load(&llc_chase, WORKLOAD_CHASE, WORKLOAD_LLC_BYTES);
	prepare_load(&dram_chase, WORKLOAD_CHASE, WORKLOAD_MEM_BYTES);
	prepare_load(&job_chase, WORKLOAD_CHASE, JOB_BYTES);
	write_text_file();
	log_file = open(CONTENDED_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (log_file < 0)
		err(EXIT_FAILURE, CONTENDED_FILE);

	for_each(victim, victims)
		if (victim->argv[0])
			victim->run(victim);
}
