/* SPDX-License-Identifier: GPL-2.0-only */
/* The ELF files that a process has mapped, and the functions in them. */
#ifndef APMU_ELF_OBJECT_H
#define APMU_ELF_OBJECT_H

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/**
 * struct object - an ELF file that the process has mapped
 * @path: its name
 * @elf: its contents
 * @bias: what the process adds to its addresses
 * @symbols: its fullest symbol table, or NULL
 * @strings: the section with their names
 * @versions: their versions, or NULL
 * @stripped: it names only what it exports
 * @next: the next library; the program comes first
 */
struct object {
	char *path;
	Elf *elf;
	uint64_t bias;
	Elf_Data *symbols;
	size_t strings;
	Elf_Data *versions;
	bool stripped;
	struct object *next;
};

/* The bytes at @address, as in the file, or NULL unless all of the range is code. */
const uint8_t *code_at(const struct object *object, uint64_t address, uint64_t size);
/* The function that covers @address. Outside any, the symbol has no size. */
GElf_Sym find_by_address(const struct object *object, uint64_t address);

/* The function that the ifunc @symbol of @object has picked in the process, whose is @program. */
GElf_Sym resolve_ifunc(pid_t pid, const struct object *program, const struct object *object,
		       const GElf_Sym *symbol, const char *name);
/* As find_by_address(), from the unwinding tables that even a stripped file has. */
GElf_Sym find_by_unwind_table(const struct object *object, uint64_t address);

#endif
