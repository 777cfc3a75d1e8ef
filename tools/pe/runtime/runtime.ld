/* SPDX-License-Identifier: GPL-2.0-only */
/* Far from 0, so that the linker keeps every reference relative to the PC. */
ENTRY(entry)

SECTIONS
{
	.text 0x10000000 : {
		KEEP(*(.header))
		KEEP(*(.entry))
		*(.text .text.*)
		. = ALIGN(4);
	}
	.data : { *(.rodata* .srodata* .data* .sdata* .bss* .sbss*) }
}

ASSERT(SIZEOF(.data) == 0, "the PE cannot read data from its ISPM")
ASSERT(SIZEOF(.text) - 8 <= 1100, "the runtime leaves too little of a 4 KiB ISPM for policies")
