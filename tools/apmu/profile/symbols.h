/* SPDX-License-Identifier: GPL-2.0-only */
/* Places in the code of a process, found in the ELF files that it has mapped. */
#ifndef APMU_SYMBOLS_H
#define APMU_SYMBOLS_H

#include <stdint.h>
#include <sys/types.h>

/**
 * struct place - an instruction, and the symbol that covers it
 * @file: the program or library
 * @address: of the instruction, in the process
 * @offset: its distance from the start of @code
 * @code: the symbol's bytes, or NULL if no symbol with a size covers it
 * @size: of @code
 */
struct place {
	const char *file;
	uint64_t address;
	uint64_t offset;
	const uint8_t *code;
	uint64_t size;
};

/* Exits if @path is an ELF file for another machine. */
void check_architecture(const char *path);

/* @text is [FILE:]SYMBOL[+OFFSET], or [FILE:]ADDRESS with an address as in the file. */
struct place find_place(pid_t pid, const char *text);

#endif
