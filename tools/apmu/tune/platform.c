// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <stdarg.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include "budget/settings.h"
#include "chip/masters.h"
#include "common/device.h"
#include "common/options.h"
#include "tune/platform.h"

#define BUILD_ID_NOTE	"/sys/module/apmu/notes/.note.gnu.build-id"

/* The bytes, and a 0 after them, are valid until the next call. An absent file has none. */
static char *read_file(const char *path, size_t *size)
{
	static char bytes[4096];
	FILE *file = fopen(path, "re");

	*size = file ? fread(bytes, 1, sizeof(bytes) - 1, file) : 0;
	bytes[*size] = '\0';
	if (file)
		fclose(file);
	return bytes;
}

static const char *read_text(const char *path)
{
	size_t size;

	return trim(read_file(path, &size));
}

const char *board_name(void)
{
	return read_text("/sys/firmware/devicetree/base/model");
}

static __printf(3, 4) void add_fact(struct json_object *facts, const char *key,
				    const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		err(EXIT_FAILURE, NULL);
	va_end(arguments);
	put_text(facts, key, text);
	free(text);
}

static void add_chip(json_object *facts)
{
	const struct apmu_info *info = device_info();

	add_fact(facts, "Board", "%s", *board_name() ? board_name() : "unknown");
	add_fact(facts, "Chip", "%s, revision %s, at %g MHz; %u counters, %u KiB of ISPM",
		 pmu_attribute("apmu", "identifier"),
		 info->features & APMU_FEATURE_SNAPSHOT ? "c" : "a or b", info->clock_hz / 1e6,
		 info->nr_counters, info->ispm_size >> 10);
	add_fact(facts, "CPUs online", "%s", list_of(online_cpus()));
	if (all_ways())
		add_fact(facts, "LLC", "%d ways", __builtin_popcount(all_ways()));
	else
		add_fact(facts, "LLC", "its ways cannot be shared out");
	for_each_item(master, list_masters())
		add_line(facts, "Other masters", text_of(master, "name"));
}

/* The driver has no version number of its own, and one that is built in has no such note. */
static void add_driver(json_object *facts)
{
	size_t size, start = sizeof(Elf64_Nhdr) + sizeof(ELF_NOTE_GNU);
	const char *note = read_file(BUILD_ID_NOTE, &size);
	char id[2 * 32 + 1] = "unknown";

	for (size_t i = 0; start + i < size && 2 * i + 2 < sizeof(id); i++)
		sprintf(id + 2 * i, "%02x", (unsigned char)note[start + i]);
	add_fact(facts, "Driver", "policy ABI %u, build ID %s", device_info()->abi, id);
}

json_object *describe_platform(void)
{
	json_object *facts = json_object_new_object();
	struct utsname kernel;
	time_t now = time(NULL);
	char date[32];

	add_chip(facts);
	uname(&kernel);
	add_fact(facts, "Kernel", "%s %s %s %s", kernel.sysname, kernel.release, kernel.version,
		 kernel.machine);
	add_fact(facts, "Kernel parameters", "%s", read_text("/proc/cmdline"));
	add_driver(facts);
	add_fact(facts, "Tool", "apmu %s", apmu_version());
	strftime(date, sizeof(date), "%F %R UTC", gmtime(&now));
	add_fact(facts, "Date, by its clock", "%s", date);
	return facts;
}
