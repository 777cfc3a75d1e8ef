# SPDX-License-Identifier: GPL-2.0-only

include $(TOP)/tools/pe/rules.mk

DATA := $(O)/soak/restless.apmu
# This suite's helpers are linked after the common ones, and use them.
LDLIBS += $(O)/support.a -lperf -lm

$(PROGRAMS): $(patsubst %.c,$(O)/%.o,$(wildcard soak/support/*.c))

$(O)/soak/%.apmu: soak/policies/%.c $(APMU_SDK_FILES)
	$(build-policy)

-include $(wildcard $(O)/soak/support/*.d)
