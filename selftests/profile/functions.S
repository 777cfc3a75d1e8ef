/* SPDX-License-Identifier: GPL-2.0-only */
/* Functions with known loads. Each gets a buffer in a0 and the number of the call in a1. */

.macro function name
	.globl	\name
	.type	\name, @function
	.balign	4
\name:
.endm

.macro end name
	.size	\name, . - \name
.endm

.macro idle cycles
	li	t0, \cycles / 2
9:	addi	t0, t0, -1
	bnez	t0, 9b
.endm

.macro load_lines count
	.set	line, 0
	.rept	\count
	ld	a2, 64 * line(a0)
	.set	line, line + 1
	.endr
.endm

/* 4000 loads, nearly one in each cycle. */
.macro load_stream
	li	t0, 20
9:	.rept	200
	ld	a2, 0(a0)
	.endr
	addi	t0, t0, -1
	bnez	t0, 9b
.endm

.macro push_ra
	addi	sp, sp, -16
	sd	ra, 0(sp)
.endm

.macro pop_ra
	ld	ra, 0(sp)
	addi	sp, sp, 16
.endm

	.text
/*
 * call_repeatedly(buffer, calls, function, offset mask, gap mask): the buffer moves on
 * by 1 KiB a call, and the gaps between calls vary. No load lies between two calls.
 */
function call_repeatedly
	push_ra
	mv	t1, a0
	mv	t2, a1
	mv	t3, a2
	mv	t4, a3
	mv	t5, a4
	li	t6, 0
1:	slli	a0, t6, 10
	and	a0, a0, t4
	add	a0, a0, t1
	mv	a1, t6
	jalr	t3
	and	t0, t6, t5
2:	addi	t0, t0, -1
	bgez	t0, 2b
	addi	t6, t6, 1
	bne	t6, t2, 1b
	idle	3000
	pop_ra
	ret
end call_repeatedly

function sixteen_loads
	idle	200
	load_lines 16
	idle	200
	ret
end sixteen_loads

/* 10, 10, 20 and 30 loads, in turn. */
function three_returns
	idle	200
	andi	a1, a1, 3
	addi	a1, a1, -2
	load_lines 10
	bgez	a1, 1f
	idle	200
	ret
1:	load_lines 10
	bnez	a1, 2f
	idle	200
	ret
2:	load_lines 10
	idle	200
	ret
end three_returns

function four_returns
	.rept	3
	beqz	a1, 1f
	ret
1:
	.endr
	ret
end four_returns

/* Four levels of 11 loads, that of ra included. */
function recursive
	idle	600
	push_ra
	load_lines 10
	addi	a1, a1, -1
	beqz	a1, 1f
	jal	recursive
1:	pop_ra
	idle	600
	ret
end recursive

function four_levels
	li	a1, 4
	j	recursive
end four_levels

function fibonacci
	li	t0, 2
	blt	a0, t0, 1f
	push_ra
	sd	a0, 8(sp)
	addi	a0, a0, -1
	jal	fibonacci
	ld	t0, 8(sp)
	sd	a0, 8(sp)
	addi	a0, t0, -2
	jal	fibonacci
	ld	t0, 8(sp)
	add	a0, a0, t0
	pop_ra
1:	ret
end fibonacci

function tiny
	idle	20
	ret
end tiny

function tail_call
	idle	200
	load_lines 5
	idle	400
	tail	sixteen_loads
end tail_call

function loops_to_entry
	addi	a1, a1, -1
	bgez	a1, loops_to_entry
	ret
end loops_to_entry

/* The loads that it is not charged with tell how late its entry was seen. */
function loads_at_entry
	load_stream
	idle	3000
	ret
end loads_at_entry

/* The loads that no_loads is charged with tell how late its exit was seen. */
function no_loads
	idle	3000
	ret
end no_loads

function loads_after_exit
	mv	a3, ra
	jal	no_loads
	load_stream
	idle	3000
	mv	ra, a3
	ret
end loads_after_exit

	.section .note.GNU-stack, "", @progbits
