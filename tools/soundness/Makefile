# SPDX-License-Identifier: GPL-2.0-only
# Tests the verifier against the model's PE. "make soundness", at the top, runs it.

include ../common.mk

override CPPFLAGS += -iquote $(TOP)/drivers/perf/apmu -iquote $(TOP)/tools/qemu/tests/qtest/he-soc
override CFLAGS += -Wno-sign-compare -funsigned-char -fno-strict-aliasing

all: $(O)/soundness

$(O)/soundness: $(patsubst %.c,$(O)/%.o,$(wildcard *.c))
	$(CC) $(LDFLAGS) -o $@ $^
