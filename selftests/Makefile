# SPDX-License-Identifier: GPL-2.0-only
# Builds one suite: make SUITE=perf KSELFTEST=LINUX/tools/testing/selftests
#
# A suite's rules.mk may add targets to PROGRAMS and files to DATA.

include ../tools/common.mk

SUITEDIR := $(PREFIX)/libexec/apmu/selftests
PROGRAMS := $(patsubst %.c,$(O)/%,$(wildcard $(SUITE)/*.c))
DATA := $(filter-out %.c %.h %.mk,$(wildcard $(SUITE)/*))
SUPPORT := $(patsubst %.c,$(O)/%.o,$(WORKLOADS) $(wildcard lib/*.c))
LIBAPMU := $(dir $(O))lib/libapmu.a

override CPPFLAGS += -isystem $(KSELFTEST) -Ilib -I$(TOP)/tools/workloads
LDLIBS += $(LIBAPMU) -lperf -lm -pthread

-include $(SUITE)/rules.mk

all: $(PROGRAMS) $(DATA)

$(O)/support.a: $(SUPPORT)
	$(RM) $@
	$(AR) rcsD $@ $^

$(O)/%: $(O)/%.o $(O)/support.a $(LIBAPMU)
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

.SECONDARY:

install: all
	$(INSTALL) -d $(DESTDIR)$(SUITEDIR)/$(SUITE)
	$(INSTALL) -D -t $(DESTDIR)$(SUITEDIR)/lib $(wildcard lib/*.sh)
	$(INSTALL) run-suite $(DESTDIR)$(SUITEDIR)
	cp -r $(PROGRAMS) $(DATA) $(DESTDIR)$(SUITEDIR)/$(SUITE)
