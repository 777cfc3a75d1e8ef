#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317 # run_tests calls the functions
# What sysfs shows, and loading and unloading the module.

. ../lib/tap.sh

pmus=/sys/bus/event_source/devices

events_have_units_and_a_mandatory_source() {
	local traffic measure

	cd $pmus/apmu/events
	for traffic in llc_read llc_write mem_read mem_write; do
		for measure in '' _bytes _unaligned _responses _latency _latency_max; do
			[ -f $traffic$measure ]
			[ -f $traffic${measure}_total ]
			[ -f $pmus/apmu_cpu/events/$traffic$measure ]
		done
	done
	expect_match "$(cat load)" ',source=\?$'
	expect_eq "$(cat mem_read)" 'named=1,event=0x20,check=0xdf,source=?'
	expect_failure perf stat -e apmu/mem_read/ true
	expect_eq "$(cat mem_read_total)" 'named=1,event=0x20,check=0xdf,all=1'
	expect_eq "$(cat mem_read_bytes.unit llc_read_latency_total.unit | xargs)" 'bytes cycles'
	expect_eq "$(cat mem_read_bytes.scale llc_read_latency_max.snapshot | xargs)" '1 1'
	expect_eq "$(cat ../identifier ../format/source | xargs)" 'he-soc-apmu config:16-23'
}

only_core_events_that_can_fire_are_listed() {
	[ -f $pmus/apmu/events/l1d_miss ]
	[ -f $pmus/apmu_cpu/events/load ]
	[ ! -e $pmus/apmu/events/mispredict ]
	[ ! -e $pmus/apmu_cpu/events/l1d_eviction ]
}

an_open_event_pins_the_driver() {
	[ ! -e /sys/bus/platform/drivers/apmu/unbind ]
	expect_failure perf stat -e apmu/mem_read_total/ rmmod apmu
	expect_match "$output" "can't unload"
	[ -d $pmus/apmu ]
}

probe_clears_what_was_left_running() {
	local counter=$((0x10407000 + 9 * 0x1000)) slot=0x10606030 before

	rmmod apmu
	[ ! -e $pmus/apmu ]
	devmem $slot 32 5
	devmem $((counter + 8)) 32 0x1000000
	devmem $((counter + 12)) 32 0x40000000
	devmem $((counter + 4)) 32 0x1f
	devmem 0x1040500c 32 0
	devmem 0x10405008 32 100000
	usleep 1000
	expect_match "$(devmem $counter)" '^0xC'

	modprobe apmu
	usleep 1000
	expect_eq $(($(devmem $counter) | $(devmem $((counter + 4))) | $(devmem $slot))) 0
	expect_eq $(($(devmem 0x10406000))) 1
	before=$(devmem 0x10405000)
	usleep 1000
	expect_between $(($(devmem 0x10405000) - before & 0xffffffff)) 250000 250000000
}

run_tests events_have_units_and_a_mandatory_source only_core_events_that_can_fire_are_listed \
	an_open_event_pins_the_driver probe_clears_what_was_left_running
