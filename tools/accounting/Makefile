# SPDX-License-Identifier: GPL-2.0-only
# Tests the driver's rules for waits and hushes, and the regulator, on the host. See "run".

include ../common.mk

DRIVER := $(TOP)/drivers/perf/apmu
vpath rules.c $(DRIVER)/stall
vpath forecast.c $(DRIVER)/budget/jobs
vpath programs.c $(TOP)/tools/soundness

OBJECTS := $(patsubst %.c,$(O)/%.o,$(wildcard *.c) rules.c forecast.c programs.c)

override CPPFLAGS += -include kernel.h -I$(O)/include -iquote $(DRIVER) \
	-iquote $(TOP)/tools/qemu/tests/qtest/he-soc
override CFLAGS += -Wno-sign-compare -funsigned-char -fno-strict-aliasing -fno-strict-overflow

all: $(O)/accounting

$(O)/accounting: $(OBJECTS)
	$(CC) $(LDFLAGS) -o $@ $^

# kernel.h stands in for it.
$(OBJECTS): | $(O)/include/linux/minmax.h
$(O)/include/linux/minmax.h:
	@mkdir -p $(@D)
	@touch $@
