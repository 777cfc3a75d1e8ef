# SPDX-License-Identifier: GPL-2.0-only
# The PE's runtime, the shipped policies, and what users need to build their own.

include ../common.mk
include rules.mk

POLICIES := $(patsubst policies/%.c,$(O)/%.apmu,$(wildcard policies/*.c)) $(O)/regulator-c.apmu

all: $(O)/runtime.bin $(POLICIES) $(O)/bursts.apmu

$(O)/%.apmu: policies/%.c $(APMU_SDK_FILES)
	$(build-policy)

# The runtime needs no register saved, and compressed instructions, which are faster, can use s1.
$(O)/regulator.apmu $(O)/regulator-c.apmu $(O)/profile.apmu: POLICY_CFLAGS += \
	$(addprefix -fcall-used-s,1 2 3 4 5 6 7 8 9 10 11) $(addprefix -ffixed-,a6 a7 t0 t1 t2 t3 t4 t5 t6)

# These two are the largest, and must fit revision a's 4 KiB beside the regulator.
$(O)/capture.apmu: POLICY_CFLAGS += $(addprefix -fcall-used-s,1 2 3 4 5 6) \
	$(addprefix -ffixed-t,3 4 5 6) -fno-move-loop-invariants
$(O)/profile.apmu: POLICY_CFLAGS += -fno-schedule-insns -fno-move-loop-invariants

$(O)/regulator-c.apmu: POLICY_CFLAGS += -DWITH_TOKEN_BUCKETS=1
$(O)/regulator-c.apmu: policies/regulator.c $(APMU_SDK_FILES)
	$(build-policy)

$(O)/%.apmu: example/%.c $(APMU_SDK_FILES)
	$(build-policy)

RUNTIME_HEADERS := runtime/pe.h $(wildcard $(TOP)/drivers/perf/apmu/fw/*.h $(TOP)/include/apmu/*.h) \
		   $(TOP)/include/uapi/linux/apmu.h
RUNTIME_CC = $(PE_CC) $(POLICY_CFLAGS) -O2 -Werror=stack-usage=0

$(O)/emit.o: runtime/emit.c $(RUNTIME_HEADERS)
	@mkdir -p $(@D)
	$(RUNTIME_CC) -c -o $@ $<

# runtime_main() never returns, so it need save no register.
$(O)/runtime.elf: runtime/entry.S runtime/runtime.c $(O)/emit.o runtime/runtime.ld $(RUNTIME_HEADERS)
	$(RUNTIME_CC) $(addprefix -fcall-used-s,2 3 4 5 6 7 8 9 10 11) -ffixed-ra \
		$(PE_LDFLAGS) -T runtime/runtime.ld -o $@ $(filter %.S %.c %.o,$^)

$(O)/runtime.bin: $(O)/runtime.elf
	$(PE_CROSS_COMPILE)objcopy -O binary $< $@

install: all
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(FIRMWAREDIR) $(O)/runtime.bin $(POLICIES)
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(INCLUDEDIR)/apmu $(TOP)/include/apmu/*.h
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(INCLUDEDIR)/linux $(TOP)/include/uapi/linux/apmu*.h
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(DATADIR)/apmu sdk/policy.mk sdk/policy.ld sdk/*.[ch] sdk/*.py
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(DATADIR)/apmu/driver $(APMU_DRIVER)/refuse.h
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(DATADIR)/apmu/driver/policy/verify \
		$(APMU_DRIVER)/policy/verify/*.[ch]
	$(INSTALL) -D -m 755 -t $(DESTDIR)$(DATADIR)/apmu sdk/build-policy
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(DATADIR)/apmu/include/linux sdk/include/linux/*.h
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(DATADIR)/apmu/example example/bursts.c $(O)/bursts.apmu
