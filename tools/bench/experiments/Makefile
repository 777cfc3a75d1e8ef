# SPDX-License-Identifier: GPL-2.0-only
# The guest's side of "make bench". Build ../../lib first.

include ../../common.mk
include $(TOP)/tools/pe/rules.mk

BORROWED := $(WORKLOADS) events.c periodic.c system.c
OBJECTS := $(patsubst %.c,$(O)/%.o,$(sort $(wildcard *.c)) $(BORROWED))
POLICIES := $(patsubst policies/%.c,$(O)/%.apmu,$(wildcard policies/*.c)) \
	    $(patsubst %,$(O)/%-plain.apmu,hist capture protect detect)

vpath %.c $(TOP)/selftests/lib
override CPPFLAGS += -I$(TOP)/tools/workloads -I$(TOP)/selftests/lib
LDLIBS += -lperf -lm

all: $(O)/apmu-bench $(POLICIES)

$(O)/apmu-bench: $(OBJECTS) $(O)/../lib/libapmu.a
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/%.apmu: policies/%.c $(APMU_SDK_FILES)
	$(build-policy)

$(O)/%-plain.apmu: POLICY_CFLAGS += -DAPMU_UNVERIFIED
$(O)/%-plain.apmu: $(TOP)/tools/pe/policies/%.c $(APMU_SDK_FILES)
	$(build-policy)

install: all
	$(INSTALL) -D -t $(DESTDIR) $(O)/apmu-bench $(POLICIES)
