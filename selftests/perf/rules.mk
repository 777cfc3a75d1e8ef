# SPDX-License-Identifier: GPL-2.0-only

# For call chains.
$(O)/perf/two-functions.o: override CFLAGS += -fno-omit-frame-pointer
