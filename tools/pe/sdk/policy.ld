/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* Lays a policy out as its file, so that every address is an offset in that file. */
ENTRY(apmu_header)

SECTIONS
{
	.apmu.header 0 : { KEEP(*(.apmu.header)) }
	.apmu.events : ALIGN(8) { KEEP(*(.apmu.events)) }
	.apmu.fields : ALIGN(8) { KEEP(*(.apmu.fields)) }
	.text : ALIGN(8) { *(.text .text.*) . = ALIGN(4); }
	.apmu.state : ALIGN(8) { KEEP(*(.apmu.state)) . = ALIGN(8); }

	apmu_image_size = .;
	apmu_events_offset = ADDR(.apmu.events);
	apmu_events_size = SIZEOF(.apmu.events);
	apmu_fields_offset = ADDR(.apmu.fields);
	apmu_fields_size = SIZEOF(.apmu.fields);
	apmu_code_offset = ADDR(.text);
	apmu_code_size = SIZEOF(.text);
	apmu_state_offset = ADDR(.apmu.state);
	apmu_state_size = SIZEOF(.apmu.state);
}
