# SPDX-License-Identifier: GPL-2.0-only
# Fuzzes the driver's parsers on the host. NAME_fuzz.c includes the source that it tests.
#
#	make fuzz-NAME [SECONDS=60]	run libFuzzer (it needs clang); a find is left in $(O)
#	make keep-NAME			add what that run learnt to corpus/NAME
#	make replay-NAME		run corpus/NAME, which also holds past finds

include ../common.mk

CLANG ?= clang
SECONDS ?= 60
NAMES := $(patsubst %_fuzz.c,%,$(wildcard *_fuzz.c))

# kernel.h stands in for all of these.
STUBS := $(patsubst %,$(O)/include/linux/%.h,bitmap ctype gfp kernel math64 string)

override CPPFLAGS += -include kernel.h -I$(O)/include -iquote $(TOP)/drivers/perf/apmu
override CFLAGS += -Wno-sign-compare -funsigned-char -fno-strict-aliasing \
	-fsanitize=address,undefined -fno-sanitize-recover=all

all: $(NAMES:%=$(O)/%_replay)

.SECONDARY:

$(STUBS):
	@mkdir -p $(@D)
	@touch $@

$(O)/%_replay: %_fuzz.c replay.c $(STUBS)
	$(CC) $(CPPFLAGS) $(CFLAGS) -o $@ replay.c $<

$(O)/%_fuzz: %_fuzz.c $(STUBS)
	$(CLANG) $(CPPFLAGS) $(CFLAGS) -fsanitize=fuzzer -o $@ $<

replay-%: $(O)/%_replay
	$< corpus/$*/*

fuzz-%: $(O)/%_fuzz
	@mkdir -p $(O)/$*.new
	$< -max_total_time=$(SECONDS) -use_value_profile=1 -artifact_prefix=$(O)/$*- \
		$(O)/$*.new corpus/$*

keep-%: $(O)/%_fuzz
	$< -merge=1 -use_counters=0 corpus/$* $(O)/$*.new
