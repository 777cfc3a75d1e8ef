# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What differs from chip to chip.

last_cpu=$(($(nproc --all) - 1))

# The LLC sees two bits of a source, so only up to four cores have a mask each.
chip_has_way_masks() {
	[ "$last_cpu" -lt 4 ]
}

# Revision c does, so its cores hardly slow each other. It alone has the term "master".
chip_overlaps_reads() {
	[ -e /sys/bus/event_source/devices/apmu/format/master ]
}

# need_counters COUNT: for a test that takes so many.
need_counters() {
	[ "$1" -le 32 ] || skip "this chip has 32 counters, and the test needs $1"
}

# with_ways TEXT: prints TEXT if this chip has way masks.
with_ways() {
	! chip_has_way_masks || printf %s "$1"
}
