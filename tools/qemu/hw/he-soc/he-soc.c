/*
 * he-soc: four or eight CVA6 harts, a shared cache and the APMU
 *
 * Documentation/hardware/model.rst describes the machine.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/log.h"
#include "qapi/error.h"
#include "hart.h"
#include "exec/address-spaces.h"
#include "hw/char/serial-mm.h"
#include "hw/misc/sifive_test.h"
#include "system/cpu-timers.h"
#include "system/reset.h"
#include "system/system.h"
#include "accelerator.h"
#include "boot.h"
#include "clint.h"
#include "map.h"
#include "plic.h"
#include "typist.h"

#define UART_CLOCK_HZ 50000000
#define UART_REG_SHIFT 2
#define MIN_CLOCK_HZ 1000000
#define DEFAULT_CLOCK_HZ 250000000
#define MAX_CLOCK_HZ 1000000000
#define MAX_TYPING_RATE 11520

#define TYPE_HE_SOC_MACHINE MACHINE_TYPE_NAME("he-soc")
OBJECT_DECLARE_SIMPLE_TYPE(HeSocState, HE_SOC_MACHINE)

struct HeSocState {
    MachineState parent;

    ApmuRevision revision;
    uint32_t boot_hart;
    uint32_t clock;
    uint32_t apmu_clock;
    uint32_t typing;
    bool lab;
    bool jtag_boot;
    bool paced;
    bool ideal_kernel;
    bool check_handover;
    char *disks[NUM_DISKS];

    HeSocHart *harts[HE_SOC_MAX_HARTS];
    L1Directory directory;
    Interconnect interconnect;
    EvuPage evus;
    BucketPage buckets;
    MemoryRegion pe_window;
    Ports ports;
    Plic plic;
    Clint clint;
    Accelerator accelerator;
    Typist typist;
    Notifier exit;
};

unsigned he_soc_harts;

static bool is_revision_c(const HeSocState *s)
{
    return s->revision == APMU_REVISION_C;
}

static void map(hwaddr base, MemoryRegion *region)
{
    memory_region_add_subregion(get_system_memory(), base, region);
}

static MemoryRegion *new_ram(const char *name, uint64_t size)
{
    MemoryRegion *region = g_new(MemoryRegion, 1);

    memory_region_init_ram(region, NULL, name, size, &error_fatal);
    return region;
}

/* A disk is a window of RAM that starts with a private mapping of its file. */
static void map_disk(unsigned index, const char *path)
{
    g_autofree char *window_name = g_strdup_printf("he-soc.window%u", index);
    g_autofree char *file_name = g_strdup_printf("he-soc.disk%u", index);
    MemoryRegion *window = new_ram(window_name, MAP_DISK_SIZE), *file;
    struct stat status;

    map(MAP_DISK(index), window);
    if (!path) {
        return;
    }
    if (stat(path, &status) || status.st_size > MAP_DISK_SIZE) {
        error_report("disk%u: '%s' is not a file of at most 1 GiB", index,
                     path);
        exit(EXIT_FAILURE);
    }
    file = g_new(MemoryRegion, 1);
    memory_region_init_ram_from_file(file, NULL, file_name, status.st_size, 0,
                                     RAM_READONLY_FD, path, 0, &error_fatal);
    memory_region_add_subregion(window, 0, file);
}

static void create_memories(HeSocState *s)
{
    MemoryRegion *rom = new_ram("he-soc.rom", MAP_ROM_SIZE);

    memory_region_set_readonly(rom, true);
    map(MAP_ROM, rom);
    map(MAP_SRAM, new_ram("he-soc.sram", MAP_SRAM_SIZE));
    map(HE_SOC_DRAM_BASE, MACHINE(s)->ram);
    for (unsigned i = 0; i < NUM_DISKS; i++) {
        map_disk(i, s->disks[i]);
    }

    s->interconnect.overlaps = is_revision_c(s);
    s->interconnect.llc.has_cbqri = is_revision_c(s);
    llc_init(&s->interconnect.llc, OBJECT(s));
    map(MAP_LLC, &s->interconnect.llc.config);
    map(MAP_SOC_CONTROL, &s->interconnect.llc.soc_control);
}

static void create_harts(HeSocState *s)
{
    l1_directory_init(&s->directory);
    s->interconnect.ports = &s->ports;

    for (unsigned i = 0; i < he_soc_harts; i++) {
        HeSocHart *hart = hart_create(MACHINE(s), i, &s->directory,
                                      &s->interconnect);
        DeviceState *dev = DEVICE(hart);

        if (s->ideal_kernel) {
            hart->ideal_modes = BIT(PRV_S) | BIT(PRV_M);
        }
        hart->evu.mode = is_revision_c(s) ? &hart->cpu.env.priv : NULL;
        hart->l1.bucket = &s->buckets.buckets[i];
        s->harts[i] = hart;
        s->evus.units[i] = &hart->evu;
        s->clint.harts[i].software_line = qdev_get_gpio_in(dev, IRQ_M_SOFT);
        s->clint.harts[i].timer_line = qdev_get_gpio_in(dev, IRQ_M_TIMER);
        s->plic.contexts[2 * i].line = qdev_get_gpio_in(dev, IRQ_M_EXT);
        s->plic.contexts[2 * i + 1].line = qdev_get_gpio_in(dev, IRQ_S_EXT);
    }

    evu_page_init(&s->evus, OBJECT(s), is_revision_c(s));
    map(MAP_EVUS, &s->evus.region);
    bucket_page_init(&s->buckets, OBJECT(s), is_revision_c(s));
    map(MAP_BUCKETS, &s->buckets.region);
    clint_init(&s->clint, OBJECT(s));
    map(MAP_CLINT, &s->clint.region);
    plic_init(&s->plic, OBJECT(s));
    map(MAP_PLIC, &s->plic.region);
}

/* A kexec resets nothing, so the next kernel would inherit all this. */
static void check_handover(HeSocState *s)
{
    if (!apmu_is_stalled(s->ports.apmu)) {
        qemu_log_mask(LOG_GUEST_ERROR, "he-soc: the PE was left running\n");
    }
    for (unsigned i = 0; i < he_soc_harts; i++) {
        if (s->buckets.buckets[i].registers[BUCKET_ENABLE]) {
            qemu_log_mask(LOG_GUEST_ERROR,
                          "he-soc: core %u's token bucket was left on\n", i);
        }
        if (s->interconnect.llc.masks[i]) {
            qemu_log_mask(LOG_GUEST_ERROR,
                          "he-soc: core %u's ways were left masked\n", i);
        }
    }
}

static void report_at_exit(Notifier *notifier, void *data)
{
    HeSocState *s = container_of(notifier, HeSocState, exit);

    ports_report_drops(&s->ports);
    if (s->check_handover) {
        check_handover(s);
    }
}

/* On revision c the PE reaches the token buckets, which follow the EVUs. */
static MemoryRegion *behind_pe_window(HeSocState *s, hwaddr *offset)
{
    if (*offset < MAP_BUCKETS - MAP_EVUS) {
        return &s->evus.region;
    }
    *offset -= MAP_BUCKETS - MAP_EVUS;
    return &s->buckets.region;
}

static uint64_t pe_window_read(void *opaque, hwaddr offset, unsigned size)
{
    MemoryRegion *region = behind_pe_window(opaque, &offset);
    uint64_t value = 0;

    memory_region_dispatch_read(region, offset, &value, MO_LEUL,
                                MEMTXATTRS_UNSPECIFIED);
    return value;
}

static void pe_window_write(void *opaque, hwaddr offset, uint64_t value,
                            unsigned size)
{
    MemoryRegion *region = behind_pe_window(opaque, &offset);

    memory_region_dispatch_write(region, offset, value, MO_LEUL,
                                 MEMTXATTRS_UNSPECIFIED);
}

static const MemoryRegionOps pe_window_ops = {
    .read = pe_window_read,
    .write = pe_window_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
};

static void create_apmu(HeSocState *s)
{
    ApmuWiring wiring = {
        .revision = s->revision,
        .wide_selector = he_soc_harts > 4,
        .base = MAP_APMU,
        .window = is_revision_c(s) ? &s->pe_window : &s->evus.region,
        .window_base = MAP_EVUS,
    };

    memory_region_init_io(&s->pe_window, OBJECT(s), &pe_window_ops, s,
                          "he-soc.pe-window", 2 * (MAP_BUCKETS - MAP_EVUS));
    ports_init(&s->ports, OBJECT(s), &wiring, s->apmu_clock ?: s->clock);
    for (unsigned i = 0; i < APMU_NUM_COUNTERS; i++) {
        sysbus_connect_irq(SYS_BUS_DEVICE(s->ports.apmu), i,
                           s->plic.inputs[IRQ_APMU + i]);
    }
    s->exit.notify = report_at_exit;
    qemu_add_exit_notifier(&s->exit);
}

static void create_peripherals(HeSocState *s)
{
    serial_mm_init(get_system_memory(), MAP_UART, UART_REG_SHIFT,
                   s->plic.inputs[IRQ_UART], UART_CLOCK_HZ / 16, serial_hd(0),
                   DEVICE_LITTLE_ENDIAN);
    for (unsigned i = 0; i < NUM_VIRTIO; i++) {
        unsigned source = s->lab ? IRQ_LAB_VIRTIO(i) : IRQ_VIRTIO(i);

        sysbus_create_simple("virtio-mmio", MAP_VIRTIO(i),
                             s->plic.inputs[source]);
    }
    if (s->lab || is_revision_c(s)) {
        accelerator_init(&s->accelerator, OBJECT(s),
                         s->plic.inputs[IRQ_ACCELERATOR],
                         is_revision_c(s) ? &s->directory : NULL);
        map(MAP_ACCELERATOR, &s->accelerator.region);
    }
    if (s->typing) {
        typist_init(&s->typist, serial_hd(0), s->typing);
    }
    sifive_test_create(MAP_POWER);
}

static bool check_options(HeSocState *s, Error **errp)
{
    if (he_soc_harts != 4 && (he_soc_harts != 8 || !is_revision_c(s))) {
        error_setg(errp, "he-soc has 4 harts, or 8 with revision c");
    } else if (s->boot_hart >= he_soc_harts) {
        error_setg(errp, "boot-hart must be 0 to %u", he_soc_harts - 1);
    } else if (s->clock < MIN_CLOCK_HZ || s->clock > MAX_CLOCK_HZ) {
        error_setg(errp, "clock must be %d to %d Hz", MIN_CLOCK_HZ,
                   MAX_CLOCK_HZ);
    } else if (s->apmu_clock &&
               (s->apmu_clock < MIN_CLOCK_HZ || s->apmu_clock > s->clock)) {
        error_setg(errp, "apmu-clock must be %d to %u Hz", MIN_CLOCK_HZ,
                   s->clock);
    } else if (s->typing > MAX_TYPING_RATE || (s->typing && !serial_hd(0))) {
        error_setg(errp, "typing needs -serial, and a rate of at most %d",
                   MAX_TYPING_RATE);
    } else if (MACHINE(s)->ram_size != HE_SOC_DRAM_SIZE) {
        error_setg(errp, "he-soc has 512 MiB of DRAM");
    } else if (icount_enabled()) {
        error_setg(errp, "he-soc counts cycles itself: leave out -icount");
    } else {
        return true;
    }
    return false;
}

static void he_soc_init(MachineState *machine)
{
    HeSocState *s = HE_SOC_MACHINE(machine);

    he_soc_harts = machine->smp.cpus;
    check_options(s, &error_fatal);
    lockstep_init(s->clock, s->paced);
    create_memories(s);
    create_harts(s);
    create_apmu(s);
    create_peripherals(s);
    he_soc_load_images(machine, s->boot_hart);
}

static void he_soc_reset(MachineState *machine, ResetType type)
{
    HeSocState *s = HE_SOC_MACHINE(machine);

    for (unsigned i = 0; i < he_soc_harts; i++) {
        he_soc_start_hart(s->harts[i], i == s->boot_hart);
        evu_reset(&s->harts[i]->evu);
    }
    qemu_devices_reset(type);
    llc_reset(&s->interconnect.llc);
    bucket_page_reset(&s->buckets);
    clint_reset(&s->clint);
    plic_reset(&s->plic);
    if (machine->kernel_filename) {
        he_soc_leave_boot_state(s->jtag_boot);
    }
}

static char *get_revision(Object *obj, Error **errp)
{
    return g_strdup_printf("%c", 'a' + HE_SOC_MACHINE(obj)->revision);
}

static void set_revision(Object *obj, const char *value, Error **errp)
{
    HeSocState *s = HE_SOC_MACHINE(obj);

    if (!g_ascii_strcasecmp(value, "a")) {
        s->revision = APMU_REVISION_A;
    } else if (!g_ascii_strcasecmp(value, "b")) {
        s->revision = APMU_REVISION_B;
    } else if (!g_ascii_strcasecmp(value, "c")) {
        s->revision = APMU_REVISION_C;
    } else {
        error_setg(errp, "no revision '%s'; choose a, b or c", value);
    }
}

static void set_paced(Object *obj, bool value, Error **errp)
{
    HE_SOC_MACHINE(obj)->paced = value;
}

static void set_ideal_kernel(Object *obj, bool value, Error **errp)
{
    HE_SOC_MACHINE(obj)->ideal_kernel = value;
}

static void set_check_handover(Object *obj, bool value, Error **errp)
{
    HE_SOC_MACHINE(obj)->check_handover = value;
}

static void set_lab(Object *obj, bool value, Error **errp)
{
    HE_SOC_MACHINE(obj)->lab = value;
}

static void set_jtag_boot(Object *obj, bool value, Error **errp)
{
    HE_SOC_MACHINE(obj)->jtag_boot = value;
}

static void set_more_cores(Object *obj, bool value, Error **errp)
{
    HE_SOC_MACHINE(obj)->evus.more_cores = value;
}

static void set_llc_probe(Object *obj, bool value, Error **errp)
{
    HE_SOC_MACHINE(obj)->interconnect.llc.has_probe = value;
}

static void set_disk0(Object *obj, const char *value, Error **errp)
{
    HE_SOC_MACHINE(obj)->disks[0] = g_strdup(value);
}

static void set_disk1(Object *obj, const char *value, Error **errp)
{
    HE_SOC_MACHINE(obj)->disks[1] = g_strdup(value);
}

static void he_soc_instance_init(Object *obj)
{
    HeSocState *s = HE_SOC_MACHINE(obj);

    s->clock = DEFAULT_CLOCK_HZ;
    object_property_add_uint32_ptr(obj, "clock", &s->clock,
                                   OBJ_PROP_FLAG_READWRITE);
    object_property_add_uint32_ptr(obj, "typing", &s->typing,
                                   OBJ_PROP_FLAG_READWRITE);
    object_property_add_uint32_ptr(obj, "boot-hart", &s->boot_hart,
                                   OBJ_PROP_FLAG_READWRITE);
    object_property_add_uint32_ptr(obj, "apmu-clock", &s->apmu_clock,
                                   OBJ_PROP_FLAG_READWRITE);
}

static void he_soc_class_init(ObjectClass *oc, void *data)
{
    MachineClass *mc = MACHINE_CLASS(oc);

    mc->desc = "he-soc: CVA6 harts and the APMU";
    mc->init = he_soc_init;
    mc->reset = he_soc_reset;
    mc->min_cpus = 4;
    mc->max_cpus = HE_SOC_MAX_HARTS;
    mc->default_cpus = 4;
    mc->default_cpu_type = TYPE_HE_SOC_HART;
    mc->default_ram_size = HE_SOC_DRAM_SIZE;
    mc->default_ram_id = "he-soc.dram";

    object_class_property_add_str(oc, "revision", get_revision, set_revision);
    object_class_property_set_description(oc, "revision", "a, b or c");
    object_class_property_add_bool(oc, "paced", NULL, set_paced);
    object_class_property_set_description(oc, "paced",
                                          "Let idle time pass as on the host");
    object_class_property_add_bool(oc, "ideal-kernel", NULL, set_ideal_kernel);
    object_class_property_set_description(oc, "ideal-kernel",
                                          "Let privileged code miss no cache");
    object_class_property_add_bool(oc, "check-handover", NULL,
                                   set_check_handover);
    object_class_property_set_description(oc, "check-handover",
                                          "Log what still slows a core at exit");
    object_class_property_add_bool(oc, "lab", NULL, set_lab);
    object_class_property_set_description(oc, "lab",
                                          "Wire devices as the lab's board does");
    object_class_property_add_bool(oc, "jtag-boot", NULL, set_jtag_boot);
    object_class_property_set_description(oc, "jtag-boot",
                                          "Leave the LLC's range at 8 MiB");
    object_class_property_add_bool(oc, "more-cores", NULL, set_more_cores);
    object_class_property_set_description(oc, "more-cores",
                                          "Answer for a fifth event unit");
    object_class_property_add_bool(oc, "llc-probe", NULL, set_llc_probe);
    object_class_property_set_description(oc, "llc-probe",
                                          "Let the guest count the LLC's lines");
    object_class_property_add_str(oc, "disk0", NULL, set_disk0);
    object_class_property_add_str(oc, "disk1", NULL, set_disk1);
}

static const TypeInfo he_soc_types[] = {
    {
        .name = TYPE_HE_SOC_MACHINE,
        .parent = TYPE_MACHINE,
        .instance_size = sizeof(HeSocState),
        .instance_init = he_soc_instance_init,
        .class_init = he_soc_class_init,
    },
};

DEFINE_TYPES(he_soc_types)
