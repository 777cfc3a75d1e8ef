/*
 * he-soc: a CVA6 hart, with its clock, its L1 caches and its event unit
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "hw/boards.h"
#include "system/tcg.h"
#include "hart.h"

#define CVA6_VENDOR_ID 0x602
#define CVA6_ARCH_ID 3

/* QEMU's own counters follow the host's clock; these follow the hart's. */
enum {
    COUNTER_CYCLE,
    COUNTER_INSTRET,
};

static const uint32_t inhibit_bits[] = { COUNTEREN_CY, COUNTEREN_IR };

static unsigned counter_of(int csrno)
{
    return csrno == CSR_MINSTRET || csrno == CSR_INSTRET ? COUNTER_INSTRET :
                                                           COUNTER_CYCLE;
}

static uint64_t running_total(HeSocHart *hart, unsigned counter)
{
    if (hart->cpu.env.mcountinhibit & inhibit_bits[counter]) {
        return 0;
    }
    return hart->time.clock -
           (counter == COUNTER_INSTRET ? hart->time.waited : 0);
}

static RISCVException read_counter(CPURISCVState *env, int csrno,
                                   target_ulong *value)
{
    HeSocHart *hart = env_hart(env);
    unsigned counter = counter_of(csrno);

    *value = running_total(hart, counter) + hart->counter_bias[counter];
    return RISCV_EXCP_NONE;
}

static RISCVException write_counter(CPURISCVState *env, int csrno,
                                    target_ulong value)
{
    HeSocHart *hart = env_hart(env);
    unsigned counter = counter_of(csrno);

    hart->counter_bias[counter] = value - running_total(hart, counter);
    return RISCV_EXCP_NONE;
}

static RISCVException write_inhibit(CPURISCVState *env, int csrno,
                                    target_ulong value)
{
    target_ulong cycle, instret;

    read_counter(env, CSR_MCYCLE, &cycle);
    read_counter(env, CSR_MINSTRET, &instret);
    env->mcountinhibit = value & (COUNTEREN_CY | COUNTEREN_IR);
    write_counter(env, CSR_MCYCLE, cycle);
    return write_counter(env, CSR_MINSTRET, instret);
}

static void evu_changed(Evu *evu)
{
    hart_select_translations(container_of(evu, HeSocHart, evu));
}

void hart_drop_translations(HeSocHart *hart, uint64_t key, uint64_t fields)
{
    tlb_drop(&hart->itlb, key, fields);
    tlb_drop(&hart->dtlb, key, fields);
    hart->code_page = UINT64_MAX;
}

HeSocHart *hart_create(MachineState *machine, unsigned id,
                       L1Directory *directory, Interconnect *interconnect)
{
    HeSocHart *hart = HE_SOC_HART(object_new(TYPE_HE_SOC_HART));

    object_property_add_child(OBJECT(machine), "hart[*]", OBJECT(hart));
    hart->cpu.env.mhartid = id;
    hart->dram = memory_region_get_ram_ptr(machine->ram);
    hart_drop_translations(hart, 0, 0);

    hart->evu.port = PORT_EVU(id);
    hart->evu.ports = interconnect->ports;
    hart->evu.changed = evu_changed;

    l1_init(&hart->l1, id, directory);
    hart->l1.time = &hart->time;
    hart->l1.evu = &hart->evu;
    hart->l1.interconnect = interconnect;

    lockstep_add_hart(&hart->time, CPU(hart));
    if (tcg_enabled() && !id) {
        hart_instrument(hart);
    }
    qdev_realize_and_unref(DEVICE(hart), NULL, &error_fatal);
    return hart;
}

static void hart_init(Object *obj)
{
    RISCVCPU *cpu = RISCV_CPU(obj);

    cpu->env.priv_ver = PRIV_VERSION_1_12_0;
    cpu->cfg.mvendorid = CVA6_VENDOR_ID;
    cpu->cfg.marchid = CVA6_ARCH_ID;
    cpu->cfg.mimpid = 0;
    cpu->cfg.ext_svade = true;
    cpu->cfg.pmu_mask = 0;
    cpu->cfg.debug = false;
}

static void hart_class_init(ObjectClass *oc, void *data)
{
    csr_ops[CSR_CYCLE].read = read_counter;
    csr_ops[CSR_INSTRET].read = read_counter;
    csr_ops[CSR_MCYCLE].read = read_counter;
    csr_ops[CSR_MINSTRET].read = read_counter;
    csr_ops[CSR_MCYCLE].write = write_counter;
    csr_ops[CSR_MINSTRET].write = write_counter;
    csr_ops[CSR_MCOUNTINHIBIT].write = write_inhibit;
}

static const TypeInfo hart_types[] = {
    {
        .name = TYPE_HE_SOC_HART,
        /* RV64IMAFDC with Sv39 and nothing else, not even a time CSR */
        .parent = TYPE_RISCV_CPU_SIFIVE_U54,
        .instance_size = sizeof(HeSocHart),
        .instance_align = __alignof__(HeSocHart),
        .instance_init = hart_init,
        .class_init = hart_class_init,
    },
};

DEFINE_TYPES(hart_types)
