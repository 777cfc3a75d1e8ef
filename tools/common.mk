# SPDX-License-Identifier: GPL-2.0-only
# Settings shared by the Makefiles under tools/ and selftests/.

TOP := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))/..)
O ?= $(TOP)/build/native/$(notdir $(CURDIR))
VERSION := 3.0.0

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
# The kernel looks for firmware here whatever the prefix.
FIRMWAREDIR ?= /usr/lib/firmware/apmu

INSTALL ?= install
PKG_CONFIG ?= pkg-config

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror
override CFLAGS += -std=gnu11 $(WARNINGS) -ffile-prefix-map=$(TOP)/=
override CPPFLAGS += -D_GNU_SOURCE -I$(TOP)/include -I$(TOP)/include/uapi -MMD -MP

# The loads, for programs that compile them in.
WORKLOADS := workloads.c kernel_loads.c control_loop.c releases.c
$(foreach source,$(WORKLOADS),$(eval vpath $(source) $(TOP)/tools/workloads))

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all install

$(O)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

-include $(wildcard $(O)/*.d $(O)/*/*.d)
