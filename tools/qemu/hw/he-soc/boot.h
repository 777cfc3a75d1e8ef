/*
 * he-soc: what the boot ROM and the board's loader do
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_BOOT_H
#define HW_HE_SOC_BOOT_H

#include "hw/boards.h"
#include "he-soc.h"

/* Load whichever of -bios, -kernel, -initrd and -dtb were given. */
void he_soc_load_images(MachineState *machine, unsigned boot_hart);

/* After a reset: enter DRAM, at once or else at the first software interrupt */
void he_soc_start_hart(HeSocHart *hart, bool at_once);

/* After a reset: leave the registers as Linux finds them on a board. */
void he_soc_leave_boot_state(bool by_jtag);

#endif
