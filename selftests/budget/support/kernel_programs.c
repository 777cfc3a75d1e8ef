// SPDX-License-Identifier: GPL-2.0-only
/* Programs whose traffic arises in the kernel. */
#include <err.h>
#include <fcntl.h>
#include <net/if.h>
#include <netinet/in.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "budget.h"
#include "ring.h"

#define TMPFS		"/tmp/tmpfs"
#define CHUNK_BYTES	(64 << 10)
#define BLOCK_BYTES	(2 << 20)
#define CALL_BYTES	(8 << 20)
#define LARGE_BYTES	(64 << 20)

static char chunk[CHUNK_BYTES];

/* Returns the end of a pipe from which its output can be read. */
static int start_stage(const char *name, int input)
{
	int output[2];

	if (pipe2(output, O_CLOEXEC))
		err(1, "pipe");
	if (!vfork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(input, STDIN_FILENO);
		dup2(output[1], STDOUT_FILENO);
		execlp(name, name, NULL);
		_exit(127);
	}
	close(output[1]);
	return output[0];
}

void run_pipeline(struct program *program)
{
	static const char *const stages[] = { "yes", "gzip", "gunzip", "md5sum", NULL };
	int input = STDIN_FILENO;

	spread_over_cpus();
	for (int i = 0; stages[i]; i++)
		input = start_stage(stages[i], input);
	program_advance(program);
	wait(NULL);
}

void run_spawns(struct program *program)
{
	static char *const argv[] = { "true", NULL };
	pid_t pid;

	while (!posix_spawnp(&pid, *argv, NULL, NULL, argv, environ) && waitpid(pid, NULL, 0) > 0)
		program_advance(program);
}

/* Makes the file of the program's CPU in the working directory, which becomes a tmpfs. */
static const char *write_tmpfs_file(const struct program *program, size_t bytes)
{
	static char name[2];
	int fd;

	if (!*name && ((!mkdir(TMPFS, 0755) && mount("none", TMPFS, "tmpfs", 0, NULL)) ||
		       chdir(TMPFS)))
		err(1, TMPFS);
	*name = '0' + program->cpu;
	fd = creat(name, 0600);
	for (size_t done = 0; done < bytes; done += CHUNK_BYTES)
		if (write(fd, chunk, CHUNK_BYTES) != CHUNK_BYTES)
			err(1, "cannot write in " TMPFS);
	close(fd);
	return name;
}

void run_tmpfs_files(struct program *program)
{
	while (!unlink(write_tmpfs_file(program, BLOCK_BYTES / 2)))
		program_advance(program);
}

void run_sendfile(struct program *program)
{
	int from = open(write_tmpfs_file(program, BLOCK_BYTES), O_RDONLY);
	int to = memfd_create("copy", 0);

	while (!lseek(to, 0, SEEK_SET) && sendfile(to, from, &(off_t){ 0 }, BLOCK_BYTES) > 0)
		program_advance(program);
}

void run_populate(struct program *program)
{
	do
		program_advance(program);
	while (!munmap(map_block(BLOCK_BYTES, MAP_POPULATE), BLOCK_BYTES));
}

void run_tcp(struct program *program)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0), sender = socket(AF_INET, SOCK_STREAM, 0);
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	socklen_t length = sizeof(address);
	ssize_t sent;
	int receiver;

	if (ioctl(listener, SIOCSIFFLAGS, &loopback) || bind(listener, &address, length) ||
	    listen(listener, 1) || getsockname(listener, &address, &length) ||
	    connect(sender, &address, length))
		err(1, "cannot connect over the loopback device");
	receiver = accept(listener, NULL, NULL);
	while ((sent = send(sender, chunk, CHUNK_BYTES, MSG_DONTWAIT)) > 0 &&
	       recv(receiver, chunk, sent, MSG_WAITALL) == sent)
		program_advance(program);
}

static void clear_through_ring(struct program *program, bool polled, int flags)
{
	char *block = map_block(BLOCK_BYTES, MAP_POPULATE);
	struct ring ring;

	ring_open(&ring, polled, program->cpu);
	for (;;) {
		ring_clear(&ring, block, BLOCK_BYTES, flags);
		program_advance(program);
	}
}

void run_io_uring(struct program *program)
{
	clear_through_ring(program, false, 0);
}

void run_io_uring_worker(struct program *program)
{
	clear_through_ring(program, false, IOSQE_ASYNC);
}

void run_io_uring_sqpoll(struct program *program)
{
	clear_through_ring(program, true, 0);
}

void run_large_exit(struct program *program)
{
	map_block(LARGE_BYTES, MAP_POPULATE);
	program_await_release(program);
	_exit(0);
}

void run_large_munmap(struct program *program)
{
	char *block = map_block(LARGE_BYTES, MAP_POPULATE);

	program_await_release(program);
	if (!munmap(block, LARGE_BYTES))
		pause();
}

void run_large_unlink(struct program *program)
{
	const char *name = write_tmpfs_file(program, LARGE_BYTES);

	program_await_release(program);
	if (!unlink(name))
		pause();
}

void run_long_call_then_hog(struct program *program)
{
	char *block = map_block(CALL_BYTES, MAP_POPULATE);
	int zero = open("/dev/zero", O_RDONLY);

	program_await_release(program);
	if (read(zero, block, CALL_BYTES) == CALL_BYTES)
		run_dram_hog(program);
}
