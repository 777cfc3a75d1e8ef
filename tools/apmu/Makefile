# SPDX-License-Identifier: GPL-2.0-only
# The apmu command. Build ../lib first.

include ../common.mk

OBJECTS := $(patsubst %.c,$(O)/%.o,$(sort $(wildcard *.c */*.c)) $(WORKLOADS))

override CPPFLAGS += -I. -I$(TOP)/tools/workloads
LIBPERF ?= -lperf
LIBELF ?= $(shell $(PKG_CONFIG) --libs libdw libelf)
LDLIBS += $(LIBPERF) $(LIBELF) -ljson-c -lm

all: $(O)/apmu $(O)/apmu-budgets.service

$(O)/%.service: %.service.in
	@mkdir -p $(@D)
	sed 's|@BINDIR@|$(BINDIR)|' $< >$@

$(O)/apmu: $(OBJECTS) $(O)/../lib/libapmu.a
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

install: all
	$(INSTALL) -D -t $(DESTDIR)$(BINDIR) $(O)/apmu
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(MANDIR)/man8 $(wildcard man/*.8)
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(DATADIR)/apmu monitor/apmu.rules.yml
	$(INSTALL) -D -m 644 -t $(DESTDIR)$(PREFIX)/lib/systemd/system $(O)/apmu-budgets.service
