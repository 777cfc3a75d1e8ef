// SPDX-License-Identifier: GPL-2.0-only
/*
 * apmu-driver: loads and unloads the bundle's module on a system that has no modprobe, mknod
 * or devtmpfs. It adds the firmware's link and the device node, and replaces no file.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#define MODULE		"apmu"
#define FIRMWARE_ROOT	"/lib/firmware"
#define FIRMWARE	FIRMWARE_ROOT "/apmu"
#define DEVICE		"/dev/apmu0"
#define DEVICE_NUMBER	"/sys/class/apmu/apmu0/dev"
#define EXIT_USAGE	2

static const char usage[] =
"Usage: apmu-driver start|stop\n"
"Load the APMU's driver from this folder, or unload it.\n"
"While it is loaded, " FIRMWARE " links to this folder and " DEVICE " exists.\n";

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

static bool ours_is_loaded(void)
{
	return exists("/sys/bus/platform/drivers/apmu");
}

/* The chip's authors have a module of the same name, which drives the APMU without claiming it. */
static void refuse_other_module(void)
{
	if (!exists("/sys/module"))
		errx(EXIT_FAILURE, "sysfs is not mounted; run 'mount -t sysfs none /sys'");
	if (exists("/sys/module/" MODULE) && !ours_is_loaded())
		errx(EXIT_FAILURE, "another module called " MODULE " is loaded; %s",
		     "unload it with '/etc/init.d/S50apmu stop' or 'rmmod " MODULE "'");
}

/* Makes the bundle, whose bin holds this program, the working directory. */
static void enter_bundle(void)
{
	char *program = realpath("/proc/self/exe", NULL);

	if (!program)
		err(EXIT_FAILURE, "cannot find this program's folder (is /proc mounted?)");
	if (chdir(dirname(dirname(program))))
		err(EXIT_FAILURE, "cannot enter %s", program);
	free(program);
}

static bool firmware_is_ours(void)
{
	struct stat ours, linked;

	return !stat("firmware", &ours) && !stat(FIRMWARE, &linked) &&
	       ours.st_dev == linked.st_dev && ours.st_ino == linked.st_ino;
}

static void link_firmware(void)
{
	char firmware[PATH_MAX];

	if (firmware_is_ours())
		return;
	if (!realpath("firmware", firmware))
		err(EXIT_FAILURE, "cannot find this folder's firmware");
	if (mkdir(FIRMWARE_ROOT, 0755) && errno != EEXIST)
		err(EXIT_FAILURE, "cannot make " FIRMWARE_ROOT);
	if (!symlink(firmware, FIRMWARE))
		return;
	if (errno == EEXIST)
		errx(EXIT_FAILURE, FIRMWARE " is from another installation; move it away");
	err(EXIT_FAILURE, "cannot make " FIRMWARE);
}

static void unlink_firmware(void)
{
	if (firmware_is_ours() && unlink(FIRMWARE))
		warn("cannot remove " FIRMWARE);
}

/* Returns 0 if the driver has no device. */
static dev_t device_number(void)
{
	FILE *file = fopen(DEVICE_NUMBER, "re");
	unsigned int major, minor;
	bool found;

	if (!file)
		return 0;
	found = fscanf(file, "%u:%u", &major, &minor) == 2;
	fclose(file);
	return found ? makedev(major, minor) : 0;
}

static bool node_is(dev_t number)
{
	struct stat node;

	return !lstat(DEVICE, &node) && S_ISCHR(node.st_mode) && node.st_rdev == number;
}

static bool insert_module(void)
{
	int fd = open(MODULE ".ko", O_RDONLY | O_CLOEXEC);
	struct utsname system;

	if (fd >= 0 && !syscall(SYS_finit_module, fd, "", 0))
		return true;
	if (errno == ENOEXEC && !uname(&system))
		warnx(MODULE ".ko is not for this Linux %s; give 'make bundle' its KDIR",
		      system.release);
	else
		warn("cannot load " MODULE ".ko");
	return false;
}

static bool make_node(void)
{
	dev_t number = device_number();

	if (!number) {
		warnx("the driver found no APMU; %s",
		      "the devicetree lacks its nodes, or the kernel's log says what is wrong");
		return false;
	}
	if (node_is(number) || !mknod(DEVICE, S_IFCHR | 0600, number))
		return true;
	warn("cannot make " DEVICE);
	return false;
}

static int remove_module(void)
{
	return syscall(SYS_delete_module, MODULE, O_NONBLOCK);
}

static int start(void)
{
	bool was_loaded = ours_is_loaded();

	if (was_loaded && !firmware_is_ours())
		errx(EXIT_FAILURE, "the driver is already loaded, but not from this folder");
	link_firmware();
	if ((was_loaded || insert_module()) && make_node())
		return EXIT_SUCCESS;
	if (!was_loaded) {
		if (ours_is_loaded())
			remove_module();
		unlink_firmware();
	}
	return EXIT_FAILURE;
}

static int stop(void)
{
	dev_t number = device_number();

	if (ours_is_loaded() && remove_module()) {
		if (errno == EWOULDBLOCK)
			errx(EXIT_FAILURE, "the driver is in use; 'apmu info' shows by whom");
		err(EXIT_FAILURE, "cannot unload the driver");
	}
	if (node_is(number) && unlink(DEVICE))
		err(EXIT_FAILURE, "cannot remove " DEVICE);
	unlink_firmware();
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	const char *verb = argc == 2 ? argv[1] : "";
	bool starting = !strcasecmp(verb, "start");

	if (!strcmp(verb, "--help") || !strcmp(verb, "-h"))
		return fputs(usage, stdout) < 0;
	if (!starting && strcasecmp(verb, "stop")) {
		fputs(usage, stderr);
		return EXIT_USAGE;
	}
	if (geteuid())
		errx(EXIT_FAILURE, "only root can load and unload the driver");
	refuse_other_module();
	enter_bundle();
	return starting ? start() : stop();
}
