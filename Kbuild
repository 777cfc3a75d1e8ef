# SPDX-License-Identifier: GPL-2.0-only
export CONFIG_APMU := m
obj-y += drivers/perf/apmu/
