// SPDX-License-Identifier: GPL-2.0-only
/* Naming a hook or an instruction in a message. The line table has no other use. */
#include "internal.h"

const char *apmu_hook_name(unsigned int hook)
{
	static const char * const names[APMU_NR_HOOKS] = APMU_HOOK_NAMES;

	return hook < APMU_NR_HOOKS ? names[hook] : "unknown";
}

u32 apmu_image_line(const struct apmu_image *image, u32 pc)
{
	u32 nearest = 0, line = 0;

	for (unsigned int i = 0; i < image->nr_lines; i++) {
		const struct apmu_image_line *entry = &image->lines->entries[i];

		if (entry->offset <= pc && entry->offset > nearest) {
			nearest = entry->offset;
			line = entry->line;
		}
	}
	return line;
}

const char *apmu_image_place(const struct apmu_image *image, u32 pc, u32 line,
			     char place[APMU_PLACE_SIZE])
{
	if (line)
		scnprintf(place, APMU_PLACE_SIZE, "%#x (%s:%u)", pc, image->lines->source, line);
	else
		scnprintf(place, APMU_PLACE_SIZE, "%#x", pc);
	return place;
}

int apmu_refuse_insn(const struct apmu_image *image, u32 offset, const char *rule, char *why)
{
	struct apmu_insn insn = apmu_decode(image, offset);
	u32 pc = image->header->code.offset + offset;
	char place[APMU_PLACE_SIZE];

	return apmu_refuse(why, -ENOEXEC, "The instruction %0*x at %s %s.", 2 * insn.size,
			   insn.word,
			   apmu_image_place(image, pc, apmu_image_line(image, pc), place), rule);
}
