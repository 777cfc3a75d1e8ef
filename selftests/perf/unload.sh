#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317 # run_tests calls the functions
# For a boot that poisons freed memory.

. ../lib/tap.sh

# Linux 6.1 leaves the task a context that points to the PMU of its first event.
a_task_that_slept_while_it_was_counted_outlives_the_driver() {
	local sleeper

	sleep 1000 &
	sleeper=$!
	usleep 20000
	perf stat -o /dev/null -e apmu_cpu/mem_read/ -p $sleeper true
	rmmod apmu
	kill $sleeper
	wait $sleeper || expect_eq $? 143
}

run_tests a_task_that_slept_while_it_was_counted_outlives_the_driver
