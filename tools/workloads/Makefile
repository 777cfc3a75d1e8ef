# SPDX-License-Identifier: GPL-2.0-only
# apmu-load. The apmu command, the tests and the experiments compile the other files too.

include ../common.mk

all: $(O)/apmu-load

$(O)/apmu-load: $(O)/apmu-load.o $(WORKLOADS:%.c=$(O)/%.o)
	$(CC) $(LDFLAGS) -o $@ $^

install: all
	$(INSTALL) -D -t $(DESTDIR)$(BINDIR) $(O)/apmu-load
