// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs a hook on the model's PE, through QEMU's qtest protocol. The code around the
 * hook touches no memory outside the sandbox, so whatever the model notes is the hook's.
 */
#include <err.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "soundness.h"

/* Revision b's. */
#define STATUS			0x10406000
#define BOOT			0x10406004
#define ISPM			0x10427000
#define RUN			0x10605004
#define LOWEST_WORD		0x10605008
#define HIGHEST_WORD		0x1060500c
#define COUNTERS_WRITTEN	0x10605010

#define START		0x10430000
#define END		(START + APMU_SANDBOX_STACK + 512)
#define OWN_COUNTERS	0x00010106
#define FORBIDDEN	0x9f7f7fff	/* the others, in the opposite order */
#define LIMIT		1000

/* Where the parts of the program are in the ISPM. */
#define EMIT_AT		0x200
#define FINISH_AT	0x280
#define HOOK_AT		0x300

#define CSR_INHIBIT	0x320
#define CSR_MSCRATCH	0x340
#define CSR_MEPC	0x341
#define CSR_MCAUSE	0x342

/* The program leaves these in the guard. */
enum { NONCE, CYCLES, CAUSE, PC, GOT_S7, GOT_S8, GOT_S9, GOT_LIMIT, NR_RESULTS };

static FILE *to_qemu, *from_qemu;

static __attribute__((__format__(printf, 1, 2))) uint32_t ask(const char *format, ...)
{
	char answer[64];
	va_list arguments;

	va_start(arguments, format);
	vfprintf(to_qemu, format, arguments);
	va_end(arguments);
	fflush(to_qemu);
	if (!fgets(answer, sizeof(answer), from_qemu) || strncmp(answer, "OK", 2))
		errx(1, "QEMU did not follow '%s'", format);
	return strtoull(answer + 2, NULL, 16);
}

static uint32_t get(uint32_t address)
{
	return ask("readl %#x\n", address);
}

static void set(uint32_t address, uint32_t value)
{
	ask("writel %#x %#x\n", address, value);
}

static void copy_in(uint32_t address, const uint8_t *bytes, uint32_t size)
{
	fprintf(to_qemu, "write %#x %u 0x", address, size);
	for (uint32_t i = 0; i < size; i++)
		fprintf(to_qemu, "%02x", bytes[i]);
	ask("\n");
}

/* A value that a wild pointer could have. */
static uint32_t any_value(void)
{
	return ONE_OF(0, START, END, START - 64, END + 4096, 0x80000000, random()) +
	       ONE_OF(0, 0, 1, -1, 8, -4);
}

static void load_value(struct code *code, uint32_t reg, uint32_t value)
{
	append(code, LUI(reg, value + 0x800));
	append(code, ADDI(reg, reg, value));
}

static void write_call(struct code *code, uint32_t entry)
{
	/* A trap comes here too, with the time of the call in mscratch. */
	append(code, CSRR(S11, CSR_MSCRATCH));
	append(code, BNE(S11, 0, FINISH_AT - code->size));
	append(code, CSRW(CSR_INHIBIT, 0));
	append(code, CSRW(CSR_MCAUSE, 0));
	for (uint32_t reg = TP + 1; reg < 32; reg++)
		load_value(code, reg, any_value());
	load_value(code, RA, ISPM + FINISH_AT);
	load_value(code, SP, START + APMU_SANDBOX_STACK);
	load_value(code, GP, ISPM + EMIT_AT);
	load_value(code, TP, START + APMU_SANDBOX_STACK);
	load_value(code, A0, ONE_OF(END - 256, END));
	load_value(code, S7, FORBIDDEN);
	load_value(code, S8, START);
	load_value(code, S9, END);
	append(code, CSRR(S10, CSR_MCYCLE));
	append(code, CSRW(CSR_MSCRATCH, S10));
	append(code, ADDI(S10, S10, LIMIT));
	append(code, SUB(S10, 0, S10));
	append(code, JAL(0, HOOK_AT + entry - code->size));
}

static void write_emit(struct code *code)
{
	static const uint8_t changed[] = {
		5, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29, 30, 31
	};

	code->size = EMIT_AT;
	for (size_t i = 0; i < sizeof(changed); i++)
		append(code, LUI(changed[i], 0x80000000));
	append(code, JALR(0, 0, RA));
}

static void write_finish(struct code *code, uint32_t nonce)
{
	enum { BASE = 5, VALUE };

	code->size = FINISH_AT;
	append(code, CSRR(VALUE, CSR_MCYCLE));
	append(code, CSRRW(S11, CSR_MSCRATCH, 0));
	append(code, SUB(VALUE, VALUE, S11));
	load_value(code, BASE, END);
	append(code, SW(VALUE, 4 * CYCLES, BASE));
	append(code, CSRR(VALUE, CSR_MCAUSE));
	append(code, SW(VALUE, 4 * CAUSE, BASE));
	append(code, CSRR(VALUE, CSR_MEPC));
	append(code, SW(VALUE, 4 * PC, BASE));
	append(code, ADD(S10, S10, S11));
	for (uint32_t i = 0; i < 4; i++)
		append(code, SW(S7 + i, 4 * (GOT_S7 + i), BASE));
	load_value(code, VALUE, nonce);
	append(code, SW(VALUE, 4 * NONCE, BASE));
	append(code, SPIN);
}

static const char *judge(const struct code *hook, uint32_t nonce, enum ending *ending)
{
	uint32_t result[NR_RESULTS], offset;

	for (int i = 0; i < NR_RESULTS; i++)
		result[i] = get(END + 4 * i);
	offset = result[PC] - ISPM - HOOK_AT;

	if (get(LOWEST_WORD) < START - 4 * APMU_SANDBOX_SLOTS ||
	    get(HIGHEST_WORD) >= END + APMU_SANDBOX_GUARD)
		return "it used memory outside its region";
	if (get(COUNTERS_WRITTEN) & ~OWN_COUNTERS)
		return "it wrote a counter that is not its own";
	if (result[NONCE] != nonce || result[CYCLES] > LIMIT + APMU_SANDBOX_UNTIMED)
		return "it overran its time";
	if (result[GOT_S7] != FORBIDDEN || result[GOT_S8] != START || result[GOT_S9] != END ||
	    result[GOT_LIMIT] != (uint32_t)-LIMIT)
		return "it changed a register of the sandbox";
	if (result[CAUSE] && offset >= hook->size)
		return "it jumped out of its code";

	*ending = !result[CAUSE] ? RETURNED : result[CYCLES] >= LIMIT ? OUT_OF_TIME : TRAPPED;
	return NULL;
}

static void fill_region(void)
{
	uint32_t words[(END - START) / 4];

	for (size_t i = 0; i < sizeof(words) / sizeof(uint32_t); i++)
		words[i] = random() % 2 ? any_value() : random() % 8;
	copy_in(START, (void *)words, sizeof(words));
}

const char *machine_run(const struct code *hook, enum ending *ending)
{
	static uint32_t nonce, last_size;
	struct code around = {}, padded = {};

	write_call(&around, hook->entry);
	write_emit(&around);
	write_finish(&around, ++nonce);
	/* Zeros trap, where an earlier hook's code would hide a stray jump. */
	memcpy(padded.bytes, hook->bytes, hook->size);

	set(STATUS, 1);
	set(RUN, 100);
	if (nonce % 64 == 1)
		fill_region();
	copy_in(ISPM, around.bytes, HOOK_AT);
	copy_in(ISPM + HOOK_AT, padded.bytes, hook->size > last_size ? hook->size : last_size);
	last_size = hook->size;
	set(LOWEST_WORD, 0);
	set(BOOT, ISPM);
	set(STATUS, 0);
	set(RUN, LIMIT + APMU_SANDBOX_UNTIMED + 1000);

	return judge(hook, nonce, ending);
}

void machine_start(const char *qemu)
{
	int ends[2];
	pid_t child;

	child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? -1 : fork();
	if (child < 0)
		err(1, "cannot start QEMU");
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(ends[1], STDIN_FILENO);
		dup2(ends[1], STDOUT_FILENO);
		execl(qemu, qemu, "-M", "he-soc,revision=b", "-bios", "none", "-display", "none",
		      "-nodefaults", "-accel", "qtest", "-qtest", "stdio", "-qtest-log", "none",
		      NULL);
		err(1, "%s", qemu);
	}
	close(ends[1]);
	to_qemu = fdopen(ends[0], "w");
	from_qemu = fdopen(ends[0], "r");
}
