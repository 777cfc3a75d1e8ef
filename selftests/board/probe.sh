#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317 # run_tests calls the functions
# What probe makes of the chip and the devicetree. Each boot names the tests that suit it.

. ./board.sh

teardown() {
	end_budget
}

revision_a_is_found() {
	expect_match "$(apmu info)" 'ISPM: .* of 4096 bytes'
	grep -q '10428000-10447fff' /proc/iomem
}

revision_b_is_found() {
	expect_match "$(apmu info)" 'ISPM: .* of 8192 bytes'
	grep -q '10429000-10448fff' /proc/iomem
}

only_the_cores_way_masks_are_reserved() {
	expect_eq "$(grep -o '10401...-[0-9a-f]*' /proc/iomem)" 10401040-10401047
}

the_llc_is_made_to_cover_dram() {
	dmesg | grep -q "widening the LLC's range"
	expect_eq "$(devmem 0x1a10601c)" 0xA0000000
}

# Beyond the range, every L1 miss would count as a line from DRAM.
monitors_are_right() {
	local file=$resctrl/bulk/mon_data/mon_L3_00/mbm_total_bytes accesses=400000 before

	echo bulk >$resctrl/new_group
	echo 2 >$resctrl/bulk/cpus_list
	before=$(cat $file)
	apmu-load --quiet --cpu 2 --accesses $accesses LLCr
	# These all hit in the LLC, so only the program's start is left.
	expect_between $(($(cat $file) - before)) 0 $((accesses * 64 / 10))
}

what_needs_an_interrupt_is_refused() {
	expect_failure ./take_samples 1
	expect_match "$(cat /sys/bus/event_source/devices/apmu_cpu/last_refusal)" \
		'devicetree gives the APMU none'
	echo bulk >$resctrl/new_group
	echo 1 >$resctrl/bulk/cpus_list
	expect_failure sh -c "echo MB:0=$budget_mib >$resctrl/bulk/schemata"
	expect_match "$(cat $resctrl/info/last_cmd_status)" 'devicetree gives the APMU none'
}

an_unknown_chip_is_refused_untouched() {
	dmesg | grep -q 'unknown bitstream: it has neither 4 nor 8 cores'
	[ ! -e /sys/bus/event_source/devices/apmu ]
	# The timer has no period, as after reset.
	expect_eq $(($(devmem 0x10405008))) 0
}

a_devicetree_for_other_cores_is_refused() {
	dmesg | grep -q 'the bitstream has 8 cores, and the devicetree is for another number'
	[ ! -e /sys/bus/event_source/devices/apmu ]
}

revision_c_is_found() {
	expect_match "$(apmu info --json)" '"snapshot"'
	grep -q '10607000-1060707f' /proc/iomem
}

run_tests "$@"
