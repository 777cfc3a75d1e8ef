# SPDX-License-Identifier: GPL-2.0-only
# The PE's runtime, the shipped policies, and what users need to build their own.

include ../common.mk
include rules.mk

POLICIES := $(patsubst policies/%.c,$(O)/%.apmu,$(wildcard policies/*.c))
RUNTIME_SOURCES := runtime/entry.S runtime/runtime.c

all: $(O)/runtime.bin $(POLICIES) $(O)/bursts.apmu

$(O)/%.apmu: policies/%.c $(APMU_SDK_FILES)
	$(build-policy)

$(O)/%.apmu: example/%.c $(APMU_SDK_FILES)
	$(build-policy)

$(O)/runtime.elf: $(RUNTIME_SOURCES) runtime/runtime.ld $(wildcard $(TOP)/drivers/perf/apmu/fw/*.h) \
		  $(wildcard $(TOP)/include/apmu/*.h) $(TOP)/include/uapi/linux/apmu.h
	@mkdir -p $(@D)
	$(PE_CC) $(POLICY_CFLAGS) -O2 $(PE_LDFLAGS) -T runtime/runtime.ld -o $@ $(RUNTIME_SOURCES)

$(O)/runtime.bin: $(O)/runtime.elf
	$(PE_CROSS_COMPILE)objcopy -O binary $< $@

install: all
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(FIRMWAREDIR) $(O)/runtime.bin $(POLICIES)
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(INCLUDEDIR)/apmu $(TOP)/include/apmu/*.h
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(INCLUDEDIR)/linux $(TOP)/include/uapi/linux/apmu*.h
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(DATADIR)/apmu sdk/policy.mk sdk/policy.ld sdk/support.c
	$(INSTALL) -D -m 755 -t $(DESTDIR)$(DATADIR)/apmu sdk/check-policy
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(DATADIR)/apmu/include/linux sdk/include/linux/*.h
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(DATADIR)/apmu/example example/bursts.c $(O)/bursts.apmu
