// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/perf_event.h>
#include <perf/core.h>
#include <perf/event.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>

#include "common/run_loop.h"
#include "profile/symbols.h"
#include "profile/tracee.h"
#include "verb.h"

#define C_EBREAK	0x9002
#define C_MASK		0xffffL

/* As a shell does, but the file is to be looked at before it is run. */
static char *find_program(const char *name)
{
	char *dirs = strdupa(getenv("PATH") ?: "/usr/bin:/bin"), *dir, *path;

	if (strchr(name, '/'))
		return strdup(name);
	while ((dir = strsep(&dirs, ":")) && asprintf(&path, "%s/%s", *dir ? dir : ".", name) > 0) {
		if (!access(path, X_OK))
			return path;
		free(path);
	}
	errx(EXIT_NOT_FOUND, "cannot run %s: there is no such program in PATH", name);
}

static __noreturn void become(const char *path, char **command, uint64_t cpus)
{
	if (cpus && sched_setaffinity(0, sizeof(cpus), (cpu_set_t *)&cpus)) {
		warn("cannot use the CPUs that --cpus names");
		_exit(EXIT_FAILURE);
	}
	if (!ptrace(PTRACE_TRACEME))
		execv(path, command);
	warn("cannot run %s", path);
	_exit(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static void make_way(uint64_t cpus)
{
	uint64_t own;

	if (sched_getaffinity(0, sizeof(own), (cpu_set_t *)&own) || !(own & ~cpus))
		return;
	own &= ~cpus;
	sched_setaffinity(0, sizeof(own), (cpu_set_t *)&own);
}

static void trace(int request, pid_t pid, uintptr_t address, uintptr_t data)
{
	if (ptrace(request, pid, address, data))
		err(EXIT_FAILURE, "cannot control the program");
}

static void wait_for_trap(pid_t pid)
{
	int status;

	while (waitpid(pid, &status, 0) == pid && WIFSTOPPED(status)) {
		if (WSTOPSIG(status) == SIGTRAP)
			return;
		trace(PTRACE_CONT, pid, 0, WSTOPSIG(status));
	}
	if (WIFSIGNALED(status))
		errx(EXIT_SIGNALLED + WTERMSIG(status), "the program was killed as it loaded: %s",
		     strsignal(WTERMSIG(status)));
	errx(WEXITSTATUS(status) ?: EXIT_FAILURE, "the program did not start");
}

static uint64_t entry_point(pid_t pid)
{
	char path[PATH_MAX];
	Elf64_auxv_t entry;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/auxv", pid);
	file = fopen(path, "re");
	do {
		if (!file || fread(&entry, sizeof(entry), 1, file) != 1)
			err(EXIT_FAILURE, "cannot read %s", path);
	} while (entry.a_type != AT_ENTRY);
	fclose(file);
	return entry.a_un.a_val;
}

/* The dynamic linker has mapped every library by then. */
static void run_to_entry_point(pid_t pid)
{
	uint64_t entry = entry_point(pid);
	long word = ptrace(PTRACE_PEEKTEXT, pid, entry);

	trace(PTRACE_POKETEXT, pid, entry, (word & ~C_MASK) | C_EBREAK);
	trace(PTRACE_CONT, pid, 0, 0);
	wait_for_trap(pid);
	trace(PTRACE_POKETEXT, pid, entry, word);
}

static struct perf_evsel *record_lineage(pid_t pid)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		/* An older libperf copies no more than this. */
		.size = PERF_ATTR_SIZE_VER7,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = true,
		.task = true,
		.comm = true,
	};
	struct perf_thread_map *thread = perf_thread_map__new_array(1, &pid);
	struct perf_evsel *event = perf_evsel__new(&attr);

	/* Without this, libperf does not know the size of a page. */
	libperf_init(NULL);
	if (!thread || !event || perf_evsel__open(event, NULL, thread) ||
	    perf_evsel__mmap(event, 1))
		err(EXIT_FAILURE, "cannot watch the program's threads");
	perf_thread_map__put(thread);
	return event;
}

void tracee_start(struct tracee *tracee, char **command, uint64_t cpus)
{
	char *path = find_program(command[0]);

	check_architecture(path);
	signal(SIGCHLD, SIG_DFL);
	tracee->pid = fork();
	if (tracee->pid < 0)
		err(EXIT_CANNOT_RUN, "cannot run %s", path);
	if (!tracee->pid)
		become(path, command, cpus);
	free(path);
	make_way(cpus);

	wait_for_trap(tracee->pid);
	trace(PTRACE_SETOPTIONS, tracee->pid, 0, PTRACE_O_EXITKILL);
	run_to_entry_point(tracee->pid);
}

void tracee_release(struct tracee *tracee)
{
	tracee->lineage = record_lineage(tracee->pid);
	trace(PTRACE_DETACH, tracee->pid, 0, 0);
}

/* Nothing takes records out of the buffer, so it holds the first ones. */
bool tracee_has_spawned(const struct tracee *tracee)
{
	const struct perf_event_mmap_page *page = perf_evsel__mmap_base(tracee->lineage, 0, 0);
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	const struct perf_event_header *record;

	for (uint64_t at = 0; at < head; at += record->size) {
		record = (const void *)page + page->data_offset + at;
		if ((record->type == PERF_RECORD_FORK &&
		     ((const struct perf_record_fork *)record)->pid != (uint32_t)tracee->pid) ||
		    (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC))
			return true;
	}
	return false;
}
