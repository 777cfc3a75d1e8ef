# SPDX-License-Identifier: GPL-2.0-only
# The loader of "make bundle".

include ../common.mk

all: $(O)/apmu-driver

$(O)/apmu-driver: $(O)/apmu-driver.o
	$(CC) $(LDFLAGS) -o $@ $^

install: all
	$(INSTALL) -D -t $(DESTDIR)$(BINDIR) $(O)/apmu-driver
