/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the PE starts, restarts and takes traps: mtvec is BOOT after every start. */
#include "fw/runtime.h"

	.section .header, "a"
	.word	APMU_RT_MAGIC, APMU_RT_VERSION

	.section .entry, "ax"
	.globl	entry
entry:
	.option	push
	.option	norvc
	/* Revision a skips the first word (E8), and a trap handler must not open with a load. */
	nop
	csrw	mscratch, sp
	/* APMU_RT_DSPM_WORD */
	lui	sp, 0
	.option	pop

	/* If a hook was running, keep its registers for its owner. */
	csrw	mtval, sp
	lw	sp, APMU_RT_CONTROL_RUNNING(sp)
	andi	sp, sp, -APMU_RT_SLOT_ALIGN
	beqz	sp, 1f
	lw	sp, APMU_RT_SLOT_REGISTERS(sp)
	sw	zero, 0(sp)
	.irp n, 1,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	sw	x\n, 4 * \n(sp)
	.endr
	csrr	a0, mscratch
	sw	a0, 4 * 2(sp)

1:	csrr	a0, mtval
	csrw	mscratch, a0
	lla	a0, entry
	lla	a1, sandbox_entry
	/* APMU_SERVICE_EMIT is the only service. */
	lla	gp, service_emit
	j	runtime_main

/*
 * Enters a sandboxed hook, which returns straight to the runtime. a0, a1, sp and tp
 * are the hook's already; s1 is the slot, a3 the time and a4 the hook's name.
 */
sandbox_entry:
	lw	s7, APMU_RT_SLOT_SANDBOX(s1)
	lw	s8, APMU_RT_SLOT_SANDBOX + 4(s1)
	lw	s9, APMU_RT_SLOT_SANDBOX + 8(s1)
	lw	a5, APMU_RT_SLOT_ENTRIES(a4)
	lw	s10, APMU_RT_SLOT_LIMITS(a4)
	sub	s10, s10, a3
	jr	a5
