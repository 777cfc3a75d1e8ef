/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the PE starts, restarts and takes traps: mtvec is BOOT after every start. */
#include "fw/runtime.h"

/* From the ISPM's first page to the page of the spare registers. */
#define SPARE_PAGE	(-0x21)
#define SPARE0		8

	.section .header, "a"
	.word	APMU_RT_MAGIC, APMU_RT_VERSION

	.section .entry, "ax"
	.globl	entry
entry:
	/* E8 skips the first word, and a trap handler must open with a NOP. */
	.option	push
	.option	norvc
	nop
	nop
	.option	pop

	/* The host left the DSPM's address in the first spare register. */
	lla	a1, entry
	auipc	a0, SPARE_PAGE & 0xfffff
	srli	a0, a0, 12
	slli	a0, a0, 12
	lw	a0, SPARE0(a0)
	csrw	mscratch, a0

	li	sp, APMU_RT_DSPM_SIZE
	add	sp, sp, a0
	lla	gp, services
	j	runtime_main

	/* One word for each APMU_SERVICE_*. */
	.option	norvc
services:
	j	service_emit
