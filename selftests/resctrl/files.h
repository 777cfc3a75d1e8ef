/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of both views share. */
#ifndef RESCTRL_FILES_H
#define RESCTRL_FILES_H

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <libapmu.h>

#include "chip.h"
#include "kselftest_harness.h"
#include "system.h"

#define SYSFS		"/sys/class/apmu/apmu0/resctrl/"
#define MOUNT		"/sys/fs/resctrl/"
#define NO_BUDGETS	"ACT:0=max\nMB:0=max\nMBR:0=max\nMBW:0=max"

/* Expects a failure with @error, and last_cmd_status to hold @cause. */
#define EXPECT_REFUSED(call, error, cause) ({					\
	EXPECT_EQ(call, error);							\
	EXPECT_NE(strstr(get(SYSFS "info/last_cmd_status"), cause), NULL)	\
		TH_LOG("%s", get(SYSFS "info/last_cmd_status"));		\
})

/* Without the last newline, and valid until the next call. */
static inline const char *get(const char *path)
{
	static char *text;

	free(text);
	text = apmu_budget_read(0, NULL, path);
	return text ?: apmu_error();
}

/* Opens the file as a shell and runc do. Returns 0 or an errno. */
static inline int put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600), error = 0;

	if (fd < 0)
		return errno;
	if (write(fd, text, strlen(text)) < 0)
		error = errno;
	close(fd);
	return error;
}

static inline int put_number(const char *path, int number)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", number);
	return put(path, text);
}

static inline int error_of(int result)
{
	return result < 0 ? errno : 0;
}

static inline int make_group(const char *path)
{
	return error_of(mkdir(path, 0755));
}

static inline bool exists(const char *path)
{
	return !access(path, F_OK);
}

static inline int mount_resctrl(const char *options)
{
	return error_of(mount("resctrl", MOUNT, "resctrl", 0, options));
}

/* Puts back the set-up that the first call found. */
static inline void reset_setup(void)
{
	char **groups = apmu_budget_groups(0);
	static char *first;

	/* A set-up would leave those that came through the filesystem. */
	for (char **group = groups; group && *group; group++)
		apmu_budget_delete(0, *group);
	free(groups);

	if (!first)
		first = apmu_budget_read(0, NULL, "info/setup");
	if (!first || apmu_budget_write(0, NULL, "info/setup", first))
		errx(1, "%s", apmu_error());
}

/* A child that sleeps until the caller ends. */
static inline pid_t start_sleeper(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;)
			pause();
	}
	return pid;
}

static inline bool lists(const char *path, pid_t tid)
{
	char *end;

	for (const char *text = get(path); *text; text = end) {
		if (strtol(text, &end, 10) == tid)
			return true;
		if (end == text)
			errx(1, "%s: %s", path, text);
	}
	return false;
}

/* Each test ends with this too. */
static __attribute__((__constructor__)) void start_afresh(void)
{
	reset_setup();
}

#endif
