/*
 * he-soc APMU: the processing element's CSRs and privilege modes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_APMU_PE_CSR_H
#define HW_HE_SOC_APMU_PE_CSR_H

/* Numbered like their CSRs and their bits in mcountinhibit */
typedef enum PeStatistic {
    PE_STAT_CYCLES,
    PE_STAT_RETIRED = 2,
    PE_STAT_DATA_WAITS,
    PE_STAT_FETCH_WAITS,
    PE_STAT_LOADS,
    PE_STAT_STORES,
    PE_STAT_JUMPS,
    PE_STAT_BRANCHES,
    PE_STAT_TAKEN_BRANCHES,
    PE_STAT_COMPRESSED,
    PE_STAT_MULTIPLY_WAITS,
    PE_STAT_DIVIDE_WAITS,
    PE_NUM_STATS,
} PeStatistic;

typedef enum PeCause {
    PE_CAUSE_FETCH_FAULT = 1,
    PE_CAUSE_ILLEGAL = 2,
    PE_CAUSE_BREAKPOINT = 3,
    PE_CAUSE_LOAD_FAULT = 5,
    PE_CAUSE_USER_ECALL = 8,
    PE_CAUSE_MACHINE_ECALL = 11,
} PeCause;

typedef struct PeCsrs {
    /* A counter CSR is its bias, plus its total unless it is inhibited. */
    uint64_t total[PE_NUM_STATS];
    uint64_t bias[PE_NUM_STATS];
    uint32_t mcountinhibit;

    bool user_mode;
    uint32_t mstatus;
    uint32_t mie;
    uint32_t mtvec;
    uint32_t mscratch;
    uint32_t mepc;
    uint32_t mcause;
    uint32_t mtval;
} PeCsrs;

static inline uint64_t apmu_pe_statistic(const PeCsrs *csrs, PeStatistic n)
{
    return csrs->bias[n] + (csrs->mcountinhibit & BIT(n) ? 0 : csrs->total[n]);
}

void apmu_pe_csrs_reset(PeCsrs *csrs, uint64_t cycle);
void apmu_pe_set_mtvec(PeCsrs *csrs, uint32_t address);
bool apmu_pe_wfi_is_legal(const PeCsrs *csrs);

/* Run the Zicsr instruction @bits. Returns false if it is illegal. */
bool apmu_pe_csr_access(PeCsrs *csrs, uint32_t bits, uint32_t rs1,
                        uint32_t *rd);

/* Both return the PC to go on at. */
uint32_t apmu_pe_enter_trap(PeCsrs *csrs, uint32_t pc, PeCause cause,
                            uint32_t value);
uint32_t apmu_pe_leave_trap(PeCsrs *csrs);

#endif
