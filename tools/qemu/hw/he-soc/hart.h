/*
 * he-soc: a CVA6 hart, with its clock, its L1 caches and its event unit
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_HART_H
#define HW_HE_SOC_HART_H

#include "target/riscv/cpu.h"
#include "l1.h"

#define TYPE_HE_SOC_HART RISCV_CPU_TYPE_NAME("he-soc-cva6")
DECLARE_INSTANCE_CHECKER(HeSocHart, HE_SOC_HART, TYPE_HE_SOC_HART)

/**
 * HeSocHart:
 * @block_length: the instructions in the current block. Each takes a cycle,
 *                and @time has been charged for all of them.
 * @dram: where the host has DRAM
 * @ideal_modes: a bit for each MMU index that always hits the L1 caches
 * @counter_bias: for mcycle and minstret, what to add to the running total,
 *                or the value itself while the counter is inhibited
 */
struct HeSocHart {
    RISCVCPU cpu;

    LockstepHart time;
    uint32_t block_length;
    uint8_t *dram;
    uint32_t ideal_modes;
    uint64_t counter_bias[2];
    Evu evu;
    L1 l1;
};

static inline HeSocHart *env_hart(CPURISCVState *env)
{
    return container_of(env, HeSocHart, cpu.env);
}

HeSocHart *hart_create(MachineState *machine, unsigned id,
                       L1Directory *directory, Interconnect *interconnect);

/* Make @hart's class translate with the hooks that drive the model. */
void hart_instrument(HeSocHart *hart);

/* Have @hart run translations that suit what its event unit now watches. */
void hart_select_translations(HeSocHart *hart);

#endif
