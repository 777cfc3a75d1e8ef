// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "common/options.h"
#include "profile/elf_object.h"
#include "profile/symbols.h"

/* In a version index: the symbol is not the default of its name. */
#define VERSION_HIDDEN	0x8000

/* Returns NULL for anything but an ELF file. */
static Elf *open_elf(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD)) {
		elf_end(elf);
		elf = NULL;
	}
	close(fd);
	return elf;
}

void check_architecture(const char *path)
{
	Elf *elf = open_elf(path);
	GElf_Ehdr header;

	if (gelf_getehdr(elf, &header) &&
	    (header.e_machine != EM_RISCV || gelf_getclass(elf) != ELFCLASS64))
		errx(EXIT_FAILURE, "%s is for another architecture: build it for 64-bit RISC-V",
		     path);
	elf_end(elf);
}

static void find_symbol_table(struct object *object)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	object->stripped = true;
	while ((section = elf_nextscn(object->elf, section))) {
		if (!gelf_getshdr(section, &header))
			continue;
		if (header.sh_type == SHT_GNU_versym)
			object->versions = elf_getdata(section, NULL);
		if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)
			continue;

		object->symbols = elf_getdata(section, NULL);
		object->strings = header.sh_link;
		if (header.sh_type == SHT_SYMTAB) {
			object->stripped = false;
			object->versions = NULL;
			return;
		}
	}
}

/* @start is where the process has the file's first byte. */
static struct object *open_object(const char *path, uint64_t start)
{
	struct object *object;
	Elf *elf = open_elf(path);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;

		object = malloc(sizeof(*object));
		if (!object)
			err(EXIT_FAILURE, "%s", path);
		*object = (struct object){
			.path = strdup(path),
			.elf = elf,
			.bias = start - (segment.p_vaddr - segment.p_offset),
		};
		find_symbol_table(object);
		return object;
	}
	elf_end(elf);
	return NULL;
}

static struct object *open_objects(pid_t pid)
{
	char path[PATH_MAX], program[PATH_MAX], line[2 * PATH_MAX];
	struct object *first = NULL, *libraries = NULL;
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	if (!realpath(path, program))
		err(EXIT_FAILURE, "%s", path);
	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	maps = fopen(path, "re");
	if (!maps)
		err(EXIT_FAILURE, "%s", path);

	while (fgets(line, sizeof(line), maps)) {
		char *name = strchr(line, '/');
		uint64_t start, offset;
		struct object *object;

		if (sscanf(line, "%" SCNx64 "-%*x %*s %" SCNx64, &start, &offset) != 2 || offset ||
		    !name)
			continue;
		name[strcspn(name, "\n")] = '\0';
		/* In a small file, the data's mapping starts at the first byte too. */
		if ((first && !strcmp(name, program)) ||
		    (libraries && !strcmp(name, libraries->path)))
			continue;

		object = open_object(name, start);
		if (object && !strcmp(name, program)) {
			first = object;
		} else if (object) {
			object->next = libraries;
			libraries = object;
		}
	}
	fclose(maps);
	if (!first)
		errx(EXIT_FAILURE, "cannot read %s as an ELF file", program);
	first->next = libraries;
	return first;
}

/* "libc", "libc.so.6" and the full path all name one file. */
static bool is_named(const struct object *object, const char *name)
{
	const char *base = basename(object->path);
	size_t length = strlen(name);

	return !strcmp(object->path, name) ||
	       (!strncmp(base, name, length) && (!base[length] || base[length] == '.'));
}

const uint8_t *code_at(const struct object *object, uint64_t address, uint64_t size)
{
	size_t file_size;
	const char *file = elf_rawfile(object->elf, &file_size);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(object->elf, i, &segment); i++) {
		uint64_t at = address - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    segment.p_offset <= file_size &&
		    segment.p_filesz <= file_size - segment.p_offset &&
		    at < segment.p_filesz && size <= segment.p_filesz - at)
			return (const uint8_t *)file + segment.p_offset + at;
	}
	return NULL;
}

static bool has_name(const struct object *object, int index, const GElf_Sym *symbol,
		     const char *wanted)
{
	const char *name = elf_strptr(object->elf, object->strings, symbol->st_name);
	size_t length = strlen(wanted);
	GElf_Versym version;

	if (!name || strncmp(name, wanted, length) ||
	    (name[length] && strncmp(name + length, "@@", 2)))
		return false;
	return !gelf_getversym(object->versions, index, &version) || !(version & VERSION_HIDDEN);
}

static bool find_by_name(const struct object *object, const char *name, GElf_Sym *found)
{
	bool seen = false;
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(object->symbols, i, &symbol); i++) {
		if (symbol.st_shndx == SHN_UNDEF || !has_name(object, i, &symbol, name))
			continue;
		if (seen && symbol.st_value != found->st_value)
			errx(EXIT_FAILURE, "%s has a '%s' at %#jx and one at %#jx: give an address",
			     object->path, name, (uintmax_t)found->st_value,
			     (uintmax_t)symbol.st_value);
		*found = symbol;
		seen = true;
	}
	return seen;
}

GElf_Sym find_by_address(const struct object *object, uint64_t address)
{
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(object->symbols, i, &symbol); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
		    address - symbol.st_value < symbol.st_size)
			return symbol;
	return find_by_unwind_table(object, address);
}

/* The program's symbol comes first, as it does for the dynamic linker. */
static const struct object *search(const struct object *program, const char *name, GElf_Sym *symbol)
{
	const struct object *found = NULL;

	if (find_by_name(program, name, symbol))
		return program;
	for (const struct object *library = program->next; library; library = library->next) {
		if (!find_by_name(library, name, symbol))
			continue;
		if (found)
			errx(EXIT_FAILURE, "both %s and %s have '%s': write LIBRARY:%s",
			     found->path, library->path, name, name);
		found = library;
	}
	return found;
}

static __noreturn void explain_missing(const struct object *object, bool alone, const char *name)
{
	errx(EXIT_FAILURE, "there is no symbol '%s' in %s%s; %s", name, object->path,
	     alone ? "" : " or the libraries that it starts with", object->stripped ?
	     "that file is stripped, so use a copy with symbols, or addresses in --from and --to" :
	     "it may have been inlined, and a C++ name must be mangled");
}

static struct place make_place(const struct object *object, const GElf_Sym *symbol, uint64_t offset,
			       const char *text)
{
	uint64_t address = symbol->st_value + offset;

	if (symbol->st_size && offset >= symbol->st_size)
		errx(EXIT_FAILURE, "'%s' is past the symbol's %#jx bytes", text,
		     (uintmax_t)symbol->st_size);
	if (!code_at(object, address, 2))
		errx(EXIT_FAILURE, "'%s' is not in the code of %s", text, object->path);

	return (struct place){
		.file = object->path,
		.address = object->bias + address,
		.offset = offset,
		.code = symbol->st_size ? code_at(object, symbol->st_value, symbol->st_size) : NULL,
		.size = symbol->st_size,
	};
}

struct place find_place(pid_t pid, const char *text)
{
	const struct object *program = open_objects(pid), *object = program, *found;
	char *name = strdupa(text), *file = NULL, *plus;
	uint64_t offset = 0;
	GElf_Sym symbol;

	if (strchr(name, ':') && !strstr(name, "::")) {
		file = trim(strsep(&name, ":"));
		while (object && !is_named(object, file))
			object = object->next;
		if (!object)
			errx(EXIT_FAILURE, "the program does not start with a file '%s'", file);
	}
	plus = strchr(name, '+');
	if (plus) {
		*plus = '\0';
		offset = parse_number("an offset", plus + 1, 0, UINT32_MAX);
	}
	name = trim(name);
	if (!*name)
		usage_error("'%s' names no symbol or address", text);

	if (isdigit((unsigned char)*name)) {
		uint64_t address = parse_number("an address", name, 0, INT64_MAX) + offset;

		symbol = find_by_address(object, address);
		return make_place(object, &symbol, address - symbol.st_value, text);
	}

	found = !file ? search(object, name, &symbol) :
		find_by_name(object, name, &symbol) ? object : NULL;
	if (!found)
		explain_missing(object, file, name);
	if (GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
		symbol = resolve_ifunc(pid, program, found, &symbol, name);
	return make_place(found, &symbol, offset, text);
}
