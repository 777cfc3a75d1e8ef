#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The detect policy, on a CPU whose usual program hits in the LLC.
# shellcheck disable=SC2154 # tap.sh sets $scratch

. ./cli.sh

events=llc_read/source=2/,mem_read/source=2/,mem_write/source=2/

setup() {
	# The commands of the test would be unusual on CPU 2.
	taskset -p 1 $$ >/dev/null
	hog 2 LLCr
}

teardown() {
	stop_hogs
	apmu unload detect
}

# learn OPTION...: for 100 ms, which takes in the kernel's own periodic work.
learn() {
	apmu load detect learn=1000 -e $events --detach "$@" >/dev/null
	sleep 0.15
}

expect_state() {
	apmu list --json detect >"$scratch/out"
	holds "$1" "$scratch/out"
}

attack() {
	hog 2 MMrw
	sleep 0.05
	stop_hogs
}

held_us() {
	cat /sys/class/apmu/apmu0/resctrl/throttle_time_us
}

an_attack_is_reported_and_the_usual_program_is_not() {
	learn
	expect_state '.policy.verified and .params.learn == 0 and .state.alarms == 0'
	attack
	expect_state '.state.alarms > 0 and .policy.records == .state.alarms'
}

an_attacker_is_throttled_if_that_is_allowed() {
	before=$(held_us)
	learn --throttle 2
	expect_eq "$(held_us)" "$before"
	attack
	# One alarm holds for 100 periods of 100 us.
	expect_between $(($(held_us) - before)) 9000 10000000
}

run_tests an_attack_is_reported_and_the_usual_program_is_not \
	an_attacker_is_throttled_if_that_is_allowed
