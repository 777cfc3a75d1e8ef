#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317 # run_tests calls the functions
# For a driver that was built with CONFIG_APMU and no other part.

. ../lib/tap.sh

what_is_missing_names_its_option() {
	[ ! -e /dev/apmu0 ]
	dmesg | grep -q 'no policies or budgets: .* without CONFIG_APMU_POLICY'
	expect_failure perf record -o "$scratch/data" -e apmu_cpu/mem_read/ true
	grep -q CONFIG_APMU_SAMPLING /sys/bus/event_source/devices/apmu_cpu/last_refusal
}

run_tests what_is_missing_names_its_option
./sources_test && ./generic_test && ./task_test -t a_task_keeps_its_count_over_all_cpus && sh module_test.sh
