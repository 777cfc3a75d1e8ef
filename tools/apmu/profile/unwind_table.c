// SPDX-License-Identifier: GPL-2.0-only
/* Where a function begins and ends, from .eh_frame, which even a stripped file has. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "profile/elf_object.h"

/* How RISC-V's compilers write a function's start: 32 bits, from the field's own address. */
#define START_ENCODING	(DW_EH_PE_pcrel | DW_EH_PE_sdata4)

struct unwind_table {
	const unsigned char *identity;
	Elf_Data *data;
	uint64_t address;
};

static bool find_table(Elf *elf, struct unwind_table *table)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	while ((section = elf_nextscn(elf, section))) {
		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS ||
		    strcmp(elf_strptr(elf, names, header.sh_name) ?: "", ".eh_frame"))
			continue;
		table->identity = (const unsigned char *)elf_getident(elf, NULL);
		table->data = elf_rawdata(section, NULL);
		table->address = header.sh_addr;
		return table->data;
	}
	return false;
}

/* The encoding is the last of the common entry's data, if its augmentation ends in 'R'. */
static bool has_usual_encoding(const struct unwind_table *table, const Dwarf_FDE *function)
{
	Dwarf_CFI_Entry common;
	const char *letter;
	Dwarf_Off next;

	if (dwarf_next_cfi(table->identity, table->data, true, function->CIE_pointer, &next,
			   &common) || !dwarf_cfi_cie_p(&common))
		return false;
	letter = strchr(common.cie.augmentation, 'R');
	return letter && !letter[1] && common.cie.augmentation_data_size &&
	       common.cie.augmentation_data[common.cie.augmentation_data_size - 1] ==
	       START_ENCODING;
}

static GElf_Sym extent_of(const struct unwind_table *table, const Dwarf_FDE *function)
{
	uint64_t field = table->address + (function->start - (const uint8_t *)table->data->d_buf);
	struct {
		int32_t start;
		uint32_t size;
	} extent = {};

	if (function->end - function->start >= (ptrdiff_t)sizeof(extent))
		memcpy(&extent, function->start, sizeof(extent));
	return (GElf_Sym){ .st_value = field + extent.start, .st_size = extent.size };
}

GElf_Sym find_by_unwind_table(const struct object *object, uint64_t address)
{
	GElf_Sym none = { .st_value = address };
	struct unwind_table table;
	Dwarf_CFI_Entry entry;
	Dwarf_Off at = 0;

	if (!find_table(object->elf, &table))
		return none;
	while (!dwarf_next_cfi(table.identity, table.data, true, at, &at, &entry)) {
		GElf_Sym found = dwarf_cfi_cie_p(&entry) ? none : extent_of(&table, &entry.fde);

		if (address - found.st_value < found.st_size &&
		    has_usual_encoding(&table, &entry.fde))
			return found;
	}
	return none;
}
