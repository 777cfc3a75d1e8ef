/*
 * he-soc APMU: the processing element's CSRs and privilege modes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/bitops.h"
#include "apmu-pe-csr.h"

enum {
    CSR_MSTATUS = 0x300,
    CSR_MISA = 0x301,
    CSR_MIE = 0x304,
    CSR_MTVEC = 0x305,
    CSR_MCOUNTINHIBIT = 0x320,
    CSR_MSCRATCH = 0x340,
    CSR_MEPC = 0x341,
    CSR_MCAUSE = 0x342,
    CSR_MTVAL = 0x343,
    CSR_MIP = 0x344,
    CSR_PMPCFG0 = 0x3a0,
    CSR_PMPADDR0 = 0x3b0,
    CSR_TSELECT = 0x7a0,
    CSR_MCONTEXT = 0x7a8,
    CSR_SCONTEXT = 0x7aa,
    CSR_CPUCTRL = 0x7c0,
    CSR_VENDOR0 = 0x7d0,
    CSR_MCYCLE = 0xb00,
    CSR_MCYCLEH = 0xb80,
    CSR_MHARTID = 0xf14,
};

enum { CSR_OP_WRITE = 1, CSR_OP_SET, CSR_OP_CLEAR };

#define MISA_RV32IMCU   0x40101104
#define HART_ID         1

#define MSTATUS_MIE     (1u << 3)
#define MSTATUS_MPIE    (1u << 7)
#define MSTATUS_MPP     (3u << 11)
#define MSTATUS_MPRV    (1u << 17)
#define MSTATUS_TW      (1u << 21)

#define MIE_WRITABLE    0x7fff0888
#define MCAUSE_WRITABLE 0x8000001f
#define MTVEC_BASE      0xffffff00
#define MTVEC_VECTORED  1
#define HPM_COUNTER_BITS 40

/* There is no CSR for time, which would be number 1. */
#define ALL_STATISTICS  (MAKE_64BIT_MASK(0, PE_NUM_STATS) & ~BIT(1))

static bool is_statistic(unsigned csr)
{
    return (csr & ~0x9f) == CSR_MCYCLE && ALL_STATISTICS & BIT(csr & 0x1f);
}

static unsigned statistic_shift(unsigned csr)
{
    return csr >= CSR_MCYCLEH ? 32 : 0;
}

static uint32_t read_statistic(const PeCsrs *csrs, unsigned csr)
{
    PeStatistic n = csr & 0x1f;
    unsigned width = n > PE_STAT_RETIRED ? HPM_COUNTER_BITS : 64;

    return extract64(apmu_pe_statistic(csrs, n), 0, width) >>
           statistic_shift(csr);
}

static void write_statistic(PeCsrs *csrs, unsigned csr, uint32_t value)
{
    PeStatistic n = csr & 0x1f;
    uint64_t old = apmu_pe_statistic(csrs, n);

    csrs->bias[n] += deposit64(old, statistic_shift(csr), 32, value) - old;
    /* The write takes the place of this cycle's or instruction's increment. */
    if (n <= PE_STAT_RETIRED && !(csrs->mcountinhibit & BIT(n))) {
        csrs->bias[n]--;
    }
}

static void write_mcountinhibit(PeCsrs *csrs, uint32_t value)
{
    for (PeStatistic n = 0; n < PE_NUM_STATS; n++) {
        csrs->bias[n] = apmu_pe_statistic(csrs, n) -
                        (value & BIT(n) ? 0 : csrs->total[n]);
    }
    csrs->mcountinhibit = value & ALL_STATISTICS;
}

static void write_mstatus(PeCsrs *csrs, uint32_t value)
{
    csrs->mstatus = value & (MSTATUS_MIE | MSTATUS_MPIE | MSTATUS_MPRV |
                             MSTATUS_TW);
    if (value & MSTATUS_MPP) {
        csrs->mstatus |= MSTATUS_MPP;
    }
}

static bool read_csr(const PeCsrs *csrs, unsigned csr, uint32_t *value)
{
    switch (csr) {
    case CSR_MSTATUS:
        *value = csrs->mstatus;
        return true;
    case CSR_MISA:
        *value = MISA_RV32IMCU;
        return true;
    case CSR_MIE:
        *value = csrs->mie;
        return true;
    case CSR_MTVEC:
        *value = csrs->mtvec;
        return true;
    case CSR_MCOUNTINHIBIT:
        *value = csrs->mcountinhibit;
        return true;
    case CSR_MSCRATCH:
        *value = csrs->mscratch;
        return true;
    case CSR_MEPC:
        *value = csrs->mepc;
        return true;
    case CSR_MCAUSE:
        *value = csrs->mcause;
        return true;
    case CSR_MTVAL:
        *value = csrs->mtval;
        return true;
    case CSR_MHARTID:
        *value = HART_ID;
        return true;
    case CSR_MIP:
    case CSR_PMPCFG0 ... CSR_PMPCFG0 + 3:
    case CSR_PMPADDR0 ... CSR_PMPADDR0 + 15:
    case CSR_TSELECT ... CSR_TSELECT + 3:
    case CSR_MCONTEXT:
    case CSR_SCONTEXT:
    case CSR_CPUCTRL ... CSR_CPUCTRL + 1:
    case CSR_VENDOR0 ... CSR_VENDOR0 + 2:
        *value = 0;
        return true;
    default:
        if (!is_statistic(csr)) {
            return false;
        }
        *value = read_statistic(csrs, csr);
        return true;
    }
}

static void write_csr(PeCsrs *csrs, unsigned csr, uint32_t value)
{
    switch (csr) {
    case CSR_MSTATUS:
        write_mstatus(csrs, value);
        break;
    case CSR_MIE:
        csrs->mie = value & MIE_WRITABLE;
        break;
    case CSR_MTVEC:
        apmu_pe_set_mtvec(csrs, value);
        break;
    case CSR_MCOUNTINHIBIT:
        write_mcountinhibit(csrs, value);
        break;
    case CSR_MSCRATCH:
        csrs->mscratch = value;
        break;
    case CSR_MEPC:
        csrs->mepc = value & ~1;
        break;
    case CSR_MCAUSE:
        csrs->mcause = value & MCAUSE_WRITABLE;
        break;
    case CSR_MTVAL:
        csrs->mtval = value;
        break;
    default:
        if (is_statistic(csr)) {
            write_statistic(csrs, csr, value);
        }
    }
}

bool apmu_pe_csr_access(PeCsrs *csrs, uint32_t bits, uint32_t rs1, uint32_t *rd)
{
    unsigned csr = extract32(bits, 20, 12);
    unsigned op = extract32(bits, 12, 2);
    unsigned source = extract32(bits, 15, 5);
    uint32_t operand = extract32(bits, 14, 1) ? source : rs1;
    bool writes = op == CSR_OP_WRITE || source;
    uint32_t old;

    if (csrs->user_mode || !read_csr(csrs, csr, &old) ||
        (writes && csr == CSR_MHARTID)) {
        return false;
    }
    if (writes) {
        write_csr(csrs, csr, op == CSR_OP_SET ? old | operand :
                             op == CSR_OP_CLEAR ? old & ~operand : operand);
    }
    *rd = old;
    return true;
}

/* E17: the low eight bits are dropped. */
void apmu_pe_set_mtvec(PeCsrs *csrs, uint32_t address)
{
    csrs->mtvec = (address & MTVEC_BASE) | MTVEC_VECTORED;
}

bool apmu_pe_wfi_is_legal(const PeCsrs *csrs)
{
    return !csrs->user_mode || !(csrs->mstatus & MSTATUS_TW);
}

uint32_t apmu_pe_enter_trap(PeCsrs *csrs, uint32_t pc, PeCause cause,
                            uint32_t value)
{
    csrs->mstatus = (csrs->mstatus & (MSTATUS_MPRV | MSTATUS_TW)) |
                    (csrs->mstatus & MSTATUS_MIE ? MSTATUS_MPIE : 0) |
                    (csrs->user_mode ? 0 : MSTATUS_MPP);
    csrs->user_mode = false;
    csrs->mepc = pc;
    csrs->mcause = cause;
    csrs->mtval = value;
    return csrs->mtvec & MTVEC_BASE;
}

uint32_t apmu_pe_leave_trap(PeCsrs *csrs)
{
    uint32_t kept = MSTATUS_TW;

    csrs->user_mode = !(csrs->mstatus & MSTATUS_MPP);
    if (!csrs->user_mode) {
        kept |= MSTATUS_MPRV;
    }
    csrs->mstatus = (csrs->mstatus & kept) | MSTATUS_MPIE |
                    (csrs->mstatus & MSTATUS_MPIE ? MSTATUS_MIE : 0);
    return csrs->mepc;
}

void apmu_pe_csrs_reset(PeCsrs *csrs, uint64_t cycle)
{
    *csrs = (PeCsrs) {
        .mstatus = MSTATUS_MPIE,
        .bias[PE_STAT_CYCLES] = -cycle,
    };
}
