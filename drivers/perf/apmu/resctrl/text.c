// SPDX-License-Identifier: GPL-2.0-only
/* Text that several files read or print: names, paths of files, and schemata. */
#include <linux/ctype.h>
#include <linux/string.h>

#include "internal.h"

int apmu_resctrl_check_text(const char *text, size_t size, char *why)
{
	for (size_t i = 0; i < size; i++)
		if (!isascii(text[i]) || !(isprint(text[i]) || isspace(text[i])))
			return apmu_refuse(why, -EINVAL, "Byte %zu, 0x%02x, is not ASCII text.",
					   i + 1, (u8)text[i]);

	return 0;
}

/* strim() would take the byte 0xa0, which ends many UTF-8 characters, for a space. */
char *apmu_resctrl_trim(char *name)
{
	static const char spaces[] = " \t\r\n";
	size_t length;

	name += strspn(name, spaces);
	for (length = strlen(name); length && strchr(spaces, name[length - 1]); length--)
		;
	name[length] = '\0';

	return name;
}

const struct apmu_resctrl_file *apmu_resctrl_find_file(const struct apmu_resctrl_file *list,
						       const char *path)
{
	size_t length = strcspn(path, "/");

	for (const struct apmu_resctrl_file *file = list; apmu_is_file(file); file++) {
		const struct apmu_resctrl_file *found = NULL;

		if (!file->name)
			found = apmu_resctrl_find_file(file->children, path);
		else if (strlen(file->name) != length || strncmp(file->name, path, length))
			continue;
		else if (!path[length])
			found = file;
		else if (file->children)
			found = apmu_resctrl_find_file(file->children, path + length + 1);
		if (found)
			return found;
	}

	return NULL;
}

struct apmu_schemata_syntax apmu_resctrl_syntax(struct apmu_resctrl_access *access)
{
	return (struct apmu_schemata_syntax){
		.limits = access->caps->schemata,
		.view = access->view,
	};
}

void apmu_resctrl_print_schemata(const struct apmu_schemata *schemata,
				 const struct apmu_schemata_syntax *syntax, struct seq_buf *out)
{
	char text[APMU_SCHEMATA_SIZE];

	apmu_schemata_print(schemata, syntax, text);
	seq_buf_printf(out, "%s", text);
}
