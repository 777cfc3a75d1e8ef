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

a_part_that_fails_is_undone_and_named() {
	dmesg | grep -q 'no policies or budgets: setting them up failed with error -16'
	[ ! -e /dev/apmu0 ]
	rmmod apmu
	modprobe apmu
}

the_llcs_range_is_where_the_devicetree_says() {
	expect_eq "$(devmem 0x1c007ffc)" 0xA0000000
}

# This comes last. With check-handover=on, the model fails the run if any of it outlasts Linux.
a_budget_a_way_mask_and_a_bucket_are_left_for_shutdown() {
	local bucket_3=$((0x10607000 + 3 * 0x20))

	trap - EXIT
	set_budget 1
	echo L3:0=3 >$resctrl/bulk/schemata
	expect_eq "$(cat /sys/class/apmu/apmu0/pe_state) $(devmem 0x10401042 16)" 'running 0xFFFC'
	devmem $((bucket_3 + 0x14)) 32 1
	expect_eq $(($(devmem $((bucket_3 + 0x14))))) 1
}

run_tests "$@"
