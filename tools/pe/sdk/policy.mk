# SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
# Builds the policy NAME.apmu from NAME.c. Include this file, or run:
#
#	make -f /usr/share/apmu/policy.mk NAME.apmu
#
# The policy is sandboxed, unless it or POLICY_CFLAGS defines APMU_UNVERIFIED.
# NAME.apmu.elf is left beside it: its addresses are those of a fault's report.
# POLICY_CFLAGS adds compiler flags, and PE_CROSS_COMPILE picks the compiler.
# The rule also needs Python 3.10, and HOSTCC to build the driver's checker.

APMU_SDK := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
APMU_INCLUDES ?= $(APMU_SDK)/../../include
APMU_DRIVER := $(firstword $(wildcard $(APMU_SDK)/driver $(APMU_SDK)/../../../drivers/perf/apmu))
# The checker is removed after the build, unless APMU_CHECK names a place to keep it.
ifndef APMU_CHECK
APMU_CHECK := .apmu-check
.INTERMEDIATE: $(APMU_CHECK)
endif
PE_CROSS_COMPILE ?= riscv64-unknown-elf-
HOSTCC ?= cc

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
@$(APMU_SDK)/build-policy $< $@ --binutils=$(PE_CROSS_COMPILE) --checker=$(APMU_CHECK) \
	--ldflags='$(PE_LDFLAGS)' -- $(PE_CC) $(POLICY_CFLAGS)
endef

APMU_SDK_FILES := $(APMU_CHECK) \
	$(addprefix $(APMU_SDK)/,policy.mk policy.ld support.c build-policy sandbox.py)

APMU_GOAL := $(.DEFAULT_GOAL)

$(APMU_CHECK): $(APMU_SDK)/check.c $(wildcard $(APMU_SDK)/*.h $(APMU_DRIVER)/policy/verify/*)
	@mkdir -p $(@D)
	@$(HOSTCC) -std=gnu11 -funsigned-char -iquote $(APMU_DRIVER) \
		$(addprefix -idirafter ,$(APMU_INCLUDES)) -o $@ $<

%.apmu: %.c $(APMU_SDK_FILES)
	$(build-policy)

-include $(wildcard *.apmu.d)
.DEFAULT_GOAL := $(APMU_GOAL)
