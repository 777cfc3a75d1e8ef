// SPDX-License-Identifier: GPL-2.0-only
/* The clients that put tasks in groups: by hand, under a shield, and as containers do. */
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "chip.h"
#include "clients.h"
#include "driver.h"
#include "loader.h"
#include "system.h"

#define MOUNT		"/sys/fs/resctrl/"
#define NAMESPACES	(CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUTS)

static int error_of(int result)
{
	return result < 0 ? -errno : 0;
}

/* It and its child are in the group when that, or the whole driver, goes. */
bool wander_among_groups(void)
{
	const char *group = random_below(4) ? GROUP_NAME(random_below(NR_GROUPS)) : ".";
	bool moved = WORKED(write_text("0", RESCTRL "%s/tasks", group), ENOENT, ENODEV, ENOSPC);

	if (!fork()) {
		make_traffic(random_below(5000));
		_exit(0);
	}
	make_traffic(random_below(5000));
	wait(NULL);
	usleep(random_below(30000));
	return moved;
}

/* Its group, and the whole driver, can go in the middle of a job. Most of those are late. */
bool run_shielded_jobs(void)
{
	const char *group = GROUP_NAME(random_below(NR_GROUPS));
	unsigned int period_us = kernel_is_slow() ? 20000 : 5000;
	char setup[256];

	snprintf(setup, sizeof(setup),
		 "default/hush 1\n%s/critical 1\n%s/deadline_us 300\n%s/slack_us %u\napply\n",
		 group, group, group, ONE_OF(unsigned int, 0, 200, 5000));
	if (!WORKED(write_text(setup, RESCTRL "info/setup"), ENOENT, ENODEV, ENOSPC) ||
	    !WORKED(write_text("0", RESCTRL "%s/tasks", group), ENOENT, ENODEV, ENOSPC)) {
		usleep(30000);
		return false;
	}

	for (int job = random_below(12); job >= 0; job--) {
		usleep(period_us);
		workload_step(&client_load, random_below(2000));
	}

	/* Busy clients wander into the group, and a shield for ever would slow all the others. */
	WORKED(write_text("0", RESCTRL "hush"), ENOENT, ENODEV, ENOSPC);
	usleep(random_below(300000));
	return true;
}

/* The mount goes with the namespace, however the container ends. */
static bool be_container(void)
{
	/* On eight cores, too few counters are free for a percentage. */
	const char *schemata = random_below(2) ? "L3:0=f0\nMB:0=50\n" : "L3:0=f0\nMBT:0=50\n";
	char text[64];

	WORKED(error_of(unshare(NAMESPACES)), 0);
	WORKED(error_of(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL)), 0);
	WORKED(error_of(mount("resctrl", MOUNT, "resctrl", 0, NULL)), 0);
	WORKED(error_of(mkdir(MOUNT CONTAINER_GROUP, 0755)), EEXIST);
	if (!WORKED(write_text(fit_to_chip(schemata), MOUNT CONTAINER_GROUP "/schemata"),
		    ENOSPC) ||
	    !WORKED(write_text("0", MOUNT CONTAINER_GROUP "/tasks"), ENOSPC))
		return false;

	if (!fork()) {
		make_traffic(random_below(10000));
		_exit(0);
	}
	wait(NULL);
	WORKED(read_text(text, sizeof(text),
			 MOUNT CONTAINER_GROUP "/mon_data/mon_L3_00/mbm_total_bytes"), 0);
	return WORKED(error_of(rmdir(MOUNT CONTAINER_GROUP)), 0);
}

bool run_container(void)
{
	int status;

	if (!fork())
		_exit(be_container() ? 0 : EXIT_REFUSED);
	wait(&status);
	if (status && WEXITSTATUS(status) != EXIT_REFUSED)
		exit(1);
	return !status;
}
