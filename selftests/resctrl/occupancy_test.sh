#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2154,SC2317 # tap.sh sets $scratch, and calls the functions
# The estimate of a group's share of the LLC.

. ../lib/tap.sh
. ../lib/chip.sh
. ../lib/hog.sh

sysfs=/sys/class/apmu/apmu0/resctrl

teardown() {
	stop_hogs || true
	apmu budget clear --all
}

# start CPU KIB KIND: a load, in a group that is named after its CPU.
start() {
	apmu budget set "$1" --cpus "$1"
	hog "$1" --size "$2" "$3"
}

# The set is read twice a millisecond, and the stream takes several to refill the cache.
a_set_that_keeps_hitting_stays_beside_a_stream() {
	local estimate=$sysfs/1/mon_data/mon_L3_00/llc_occupancy_estimate kib

	chip_has_way_masks || skip 'this chip has no way masks'
	start 1 128 LLCr
	start 2 2048 MMr
	# The lines that it used while it started leave the estimate over a few updates.
	taskset -c 0 sh -c "for _ in 1 2 3 4 5; do sleep 0.02; cat $estimate; done" >"$scratch/read"
	kib=$(($(tail -n 1 "$scratch/read") >> 10))
	echo "$kib KiB"
	# A tenth of the LLC is 102 KiB.
	! timed_or_skip || expect_between $kib $((128 - 102)) $((128 + 102))
}

run_tests a_set_that_keeps_hitting_stays_beside_a_stream
