// SPDX-License-Identifier: GPL-2.0-only
/* An ifunc, such as memcpy, only picks a function at load time. This finds out which. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "profile/elf_object.h"
#include "verb.h"

#define ELF_RISCV_IRELATIVE	58

struct ifunc {
	int memory;
	const struct object *owner;
	uint64_t resolver;
	const char *name;
};

static bool is_for(const struct ifunc *ifunc, const struct object *user, const GElf_Shdr *section,
		   const GElf_Rela *relocation)
{
	Elf_Scn *table = elf_getscn(user->elf, section->sh_link);
	const char *name;
	GElf_Shdr header;
	GElf_Sym symbol;

	if (GELF_R_TYPE(relocation->r_info) == ELF_RISCV_IRELATIVE)
		return user == ifunc->owner && (uint64_t)relocation->r_addend == ifunc->resolver;
	if (!gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), GELF_R_SYM(relocation->r_info), &symbol))
		return false;
	name = elf_strptr(user->elf, header.sh_link, symbol.st_name);
	return name && !strcmp(name, ifunc->name);
}

/* What the dynamic linker has written for @user's calls, as an address in the owner, or 0. */
static uint64_t read_choice(const struct ifunc *ifunc, const struct object *user)
{
	Elf_Scn *section = NULL;
	GElf_Rela relocation;
	GElf_Shdr header;
	uint64_t value;

	while ((section = elf_nextscn(user->elf, section))) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
			continue;
		for (int i = 0; gelf_getrela(elf_getdata(section, NULL), i, &relocation); i++) {
			if (!is_for(ifunc, user, &header, &relocation) ||
			    pread(ifunc->memory, &value, sizeof(value),
				  user->bias + relocation.r_offset) != sizeof(value))
				continue;

			/* A slot that is bound lazily may still lead to its own file's stub. */
			value -= ifunc->owner->bias;
			if (code_at(ifunc->owner, value, 2) &&
			    (user != ifunc->owner ||
			     GELF_R_TYPE(relocation.r_info) != R_RISCV_JUMP_SLOT))
				return value;
		}
	}
	return 0;
}

static __noreturn void name_candidates(const struct ifunc *ifunc)
{
	const struct object *owner = ifunc->owner;
	char names[APMU_TEXT_SIZE] = "";
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(owner->symbols, i, &symbol); i++) {
		const char *name = elf_strptr(owner->elf, owner->strings, symbol.st_name);
		size_t used = strlen(names);

		if (name && strstr(name, ifunc->name) && symbol.st_shndx != SHN_UNDEF &&
		    GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_value != ifunc->resolver)
			snprintf(names + used, sizeof(names) - used, "%s%s", used ? ", " : "",
				 name);
	}
	errx(EXIT_FAILURE, "'%s' picks a function at its first call, which is yet to come: %s%s%s",
	     ifunc->name, "set LD_BIND_NOW=1", *names ? ", or name one of " : "", names);
}

GElf_Sym resolve_ifunc(pid_t pid, const struct object *program, const struct object *object,
		       const GElf_Sym *symbol, const char *name)
{
	struct ifunc ifunc = { -1, object, symbol->st_value, name };
	uint64_t choice = 0;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/mem", pid);
	ifunc.memory = open(path, O_RDONLY | O_CLOEXEC);
	if (ifunc.memory < 0)
		err(EXIT_FAILURE, "cannot read %s", path);
	for (const struct object *user = program; user && !choice; user = user->next)
		choice = read_choice(&ifunc, user);
	close(ifunc.memory);
	if (!choice)
		name_candidates(&ifunc);

	warnx("'%s' has picked the function at %s:%#jx", name, basename(object->path),
	      (uintmax_t)choice);
	return find_by_address(object, choice);
}
