# SPDX-License-Identifier: GPL-2.0-only
# apmu-load. The apmu command, the tests and the experiments compile workloads.c too.

include ../common.mk

all: $(O)/apmu-load

$(O)/apmu-load: $(O)/apmu-load.o $(O)/workloads.o
	$(CC) $(LDFLAGS) -o $@ $^

install: all
	$(INSTALL) -D -t $(DESTDIR)$(BINDIR) $(O)/apmu-load
