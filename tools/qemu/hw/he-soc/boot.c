/*
 * he-soc: what the boot ROM and the board's loader do
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/guest-random.h"
#include "hart.h"
#include "exec/address-spaces.h"
#include "hw/loader.h"
#include "hw/riscv/boot_opensbi.h"
#include "system/device_tree.h"
#include "boot.h"
#include "map.h"

#define KERNEL_BASE (HE_SOC_DRAM_BASE + 2 * MiB)
/* The lab's devicetree reserves the last 16 MiB. */
#define FDT_BASE (HE_SOC_DRAM_BASE + HE_SOC_DRAM_SIZE - 18 * MiB)
#define INITRD_BASE (HE_SOC_DRAM_BASE + 256 * MiB)

#define CACHED_END_REGISTER (MAP_SOC_CONTROL + 0x1c)
#define COUNT_REGISTER(n) (MAP_APMU + 0x2000 + (n) * 0x1000)
#define INFO_REGISTER(n) (COUNT_REGISTER(n) + 8)
#define COUNT_OVERFLOW BIT(30)
#define INFO_INTERRUPT BIT(24)

/* Returns the image's size. */
static int64_t load_image(const char *path, hwaddr base, hwaddr end)
{
    int64_t size = path ? load_image_targphys(path, base, end - base) : 0;

    if (size < 0) {
        error_report("cannot load '%s'", path);
        exit(EXIT_FAILURE);
    }
    return size;
}

static void load_initrd(MachineState *machine)
{
    int64_t size = load_image(machine->initrd_filename, INITRD_BASE, FDT_BASE);

    qemu_fdt_setprop_u64(machine->fdt, "/chosen", "linux,initrd-start",
                         INITRD_BASE);
    qemu_fdt_setprop_u64(machine->fdt, "/chosen", "linux,initrd-end",
                         INITRD_BASE + size);
}

static void load_devicetree(MachineState *machine)
{
    uint8_t seed[32];
    int size;

    machine->fdt = load_device_tree(machine->dtb, &size);
    if (!machine->fdt) {
        exit(EXIT_FAILURE);
    }
    qemu_guest_getrandom_nofail(seed, sizeof(seed));
    qemu_fdt_add_path(machine->fdt, "/chosen");
    qemu_fdt_setprop(machine->fdt, "/chosen", "rng-seed", seed, sizeof(seed));
    qemu_fdt_setprop_string(machine->fdt, "/chosen", "bootargs",
                            machine->kernel_cmdline);
    if (machine->initrd_filename) {
        load_initrd(machine);
    }
    rom_add_blob_fixed("fdt", machine->fdt, size, FDT_BASE);
}

void he_soc_load_images(MachineState *machine, unsigned boot_hart)
{
    struct fw_dynamic_info info = {
        .magic = cpu_to_le64(FW_DYNAMIC_INFO_MAGIC_VALUE),
        .version = cpu_to_le64(FW_DYNAMIC_INFO_VERSION),
        .next_addr = cpu_to_le64(KERNEL_BASE),
        .next_mode = cpu_to_le64(FW_DYNAMIC_INFO_NEXT_MODE_S),
        .boot_hart = cpu_to_le64(boot_hart),
    };

    rom_add_blob_fixed("opensbi-info", &info, sizeof(info), MAP_ROM);
    if (g_strcmp0(machine->firmware, "none")) {
        load_image(machine->firmware, HE_SOC_DRAM_BASE, KERNEL_BASE);
    }
    load_image(machine->kernel_filename, KERNEL_BASE, INITRD_BASE);
    if (machine->dtb) {
        load_devicetree(machine);
    }
}

void he_soc_start_hart(HeSocHart *hart, bool at_once)
{
    CPURISCVState *env = &hart->cpu.env;

    cpu_reset(CPU(hart));
    env->pc = HE_SOC_DRAM_BASE;
    env->gpr[xA0] = env->mhartid;
    env->gpr[xA1] = FDT_BASE;
    env->gpr[xA2] = MAP_ROM;
    if (!at_once) {
        env->mie = MIP_MSIP;
        CPU(hart)->halted = true;
    }
}

static void write_register(hwaddr address, uint32_t value)
{
    stl_le_phys(&address_space_memory, address, value);
}

void he_soc_leave_boot_state(bool by_jtag)
{
    /* Only the network loader widens the LLC's range (S2). */
    if (!by_jtag) {
        write_register(CACHED_END_REGISTER,
                       HE_SOC_DRAM_BASE + HE_SOC_DRAM_SIZE);
    }

    /* The ROM wakes all but two of the harts through counters (S5). */
    for (unsigned counter = 0; counter < he_soc_harts - 2; counter++) {
        write_register(INFO_REGISTER(counter), INFO_INTERRUPT);
        write_register(COUNT_REGISTER(counter), COUNT_OVERFLOW);
    }
}
