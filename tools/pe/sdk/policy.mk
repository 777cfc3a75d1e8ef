# SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
# Builds the policy NAME.apmu from NAME.c. Include this file, or run:
#
#	make -f /usr/share/apmu/policy.mk NAME.apmu
#
# NAME.apmu.elf is left beside it: its addresses are those of a trap's report.
# POLICY_CFLAGS adds compiler flags, and PE_CROSS_COMPILE picks the compiler.

APMU_SDK := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
APMU_INCLUDES ?= $(APMU_SDK)/../../include
PE_CROSS_COMPILE ?= riscv64-unknown-elf-

# With DWARF 5, binutils 2.40 names the wrong file for a line.
PE_CC = $(PE_CROSS_COMPILE)gcc -march=rv32imc_zicsr -mabi=ilp32 -mcmodel=medany -std=gnu11 -Os \
	-gdwarf-4 -ffreestanding -nostdlib -fno-pic -fno-common -fno-jump-tables -fno-tree-switch-conversion \
	-fno-delete-null-pointer-checks -fno-strict-aliasing -fno-asynchronous-unwind-tables \
	-fno-stack-protector -ffunction-sections -fdata-sections -msmall-data-limit=0 \
	-Wall -Wextra -Werror=implicit-function-declaration -Werror=vla -Werror=stack-usage=512 \
	-I$(APMU_SDK)/include $(addprefix -idirafter ,$(APMU_INCLUDES))
PE_LDFLAGS = -static -Wl,--gc-sections,--build-id=none,--no-warn-rwx-segments

define build-policy
@mkdir -p $(@D)
@echo "  POLICY  $(@F)"
@$(PE_CC) $(POLICY_CFLAGS) -MMD -MP -MT $@ -MF $@.d -c -o $@.o $<
@$(APMU_SDK)/check-policy $(PE_CROSS_COMPILE)objdump $@.o $< || { rm -f $@ $@.o; exit 1; }
@$(PE_CC) -O2 -fno-tree-loop-distribute-patterns $(PE_LDFLAGS) -T $(APMU_SDK)/policy.ld \
	-o $@.elf $@.o $(APMU_SDK)/support.c
@$(PE_CROSS_COMPILE)objcopy -O binary $@.elf $@
@chmod -x $@ $@.elf && rm $@.o
endef

APMU_SDK_FILES := $(addprefix $(APMU_SDK)/,policy.mk policy.ld support.c check-policy)

%.apmu: %.c $(APMU_SDK_FILES)
	$(build-policy)

APMU_GOAL := $(.DEFAULT_GOAL)
-include $(wildcard *.apmu.d)
.DEFAULT_GOAL := $(APMU_GOAL)
