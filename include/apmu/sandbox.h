/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * The sandbox, as the build rule, the verifier and the runtime agree on it.
 * Released policy files depend on all of this.
 *
 * A sandboxed policy owns one region of the DSPM:
 *
 *	slots | stack  context  ring  state | guard
 *	      ^ s8                          ^ s9
 * The guard is unused memory. So once a pointer has been checked, the code may add
 * an offset to it without checking again. The slots keep return addresses, and only
 * "sw" and "lw" relative to s8 reach them.
 *
 * The code changes none of s7 to s10, and has three checks, each of which
 * branches to a fault or goes on:
 *
 *	address		bltu R, s8, fault;  bgeu R, s9, fault
 *	counter		sll s11, s7, R;  bltz s11, fault
 *	time		csrr s11, mcycle;  c.add s11, s10;  bgez s11, fault
 *
 * Bit 31 - n of s7 is set unless the policy may write counter n, and s10 is minus
 * the cycle in which the hook's time is up.
 */
#ifndef _APMU_SANDBOX_H
#define _APMU_SANDBOX_H

#define APMU_SANDBOX_SLOTS	8
#define APMU_SANDBOX_STACK	2048
#define APMU_SANDBOX_GUARD	2048

/* No path takes more cycles than this from one time check to the next. */
#define APMU_SANDBOX_UNTIMED	2000

/* Why a policy gave up. It reports fault n with the illegal compressed instruction 4 * n. */
#define APMU_FAULT_ABORT	0
#define APMU_FAULT_ADDRESS	1
#define APMU_FAULT_TIME		2
#define APMU_FAULT_COUNTER	3
#define APMU_FAULT_EVENT	4
#define APMU_FAULT_RECORD	5
#define APMU_FAULT_THROTTLE	6
#define APMU_FAULT_INDEX	7

#define APMU_FAULT_INSN(fault)	(4 * (fault))
#define APMU_IS_FAULT_INSN(half) (!((half) & ~APMU_FAULT_INSN(7)))

#endif /* _APMU_SANDBOX_H */
