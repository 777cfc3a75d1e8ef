# SPDX-License-Identifier: GPL-2.0-only

vpath disparity.c $(TOP)/tools/bench/experiments
override CPPFLAGS += -I$(TOP)/tools/bench/experiments

$(O)/bench/disparity_test: $(O)/disparity.o
