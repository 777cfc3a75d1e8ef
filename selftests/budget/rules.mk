# SPDX-License-Identifier: GPL-2.0-only
include ../tools/pe/rules.mk

DATA := $(patsubst budget/policies/%.c,$(O)/budget/%.apmu,$(wildcard budget/policies/*.c))
DATA += budget/eight_cores.sh budget/tickless.sh
# This suite's helpers are linked after the common ones, and use them.
LDLIBS += $(O)/support.a -lperf -lm

$(PROGRAMS): $(patsubst %.c,$(O)/%.o,$(wildcard budget/support/*.c))

$(O)/budget/%.apmu: budget/policies/%.c $(APMU_SDK_FILES)
	$(build-policy)

-include $(wildcard $(O)/budget/support/*.d)
