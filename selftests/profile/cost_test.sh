#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317 # run_tests calls the functions
# What profiling costs the program, beside uprobes on the same function.

# shellcheck source=profile.sh
. ./profile.sh

# Enough for one stray interrupt to be well under 0.5% of the run.
CALLS=200000
# Where the linker puts the first byte of a program that is not position-independent.
LINK_ADDRESS=0x10000
PROBED_CALLS=200
TRACING=/sys/kernel/tracing

teardown() {
	echo 0 >$TRACING/events/enable
	: >$TRACING/uprobe_events
}

# Prints the picoseconds of a call with a probe on its entry and its return.
probed_call() {
	local offset

	offset=$(($(address_of sixteen_loads) - LINK_ADDRESS))
	echo "p:subject/entry $PWD/subject-fixed:$offset" >>$TRACING/uprobe_events
	echo "r:subject/exit $PWD/subject-fixed:$offset" >>$TRACING/uprobe_events
	echo 1 >$TRACING/events/subject/enable
	echo $(($(taskset -c 3 ./subject-fixed sixteen_loads $PROBED_CALLS) * 1000 / PROBED_CALLS))
	expect_match "$(cat $TRACING/uprobe_profile)" "entry +$PROBED_CALLS\$"
}

profiling_is_cheap() {
	alone=$(($(taskset -c 3 ./subject-fixed sixteen_loads $CALLS) * 1000 / CALLS))
	profile -f sixteen_loads -e load -C 3 -- ./subject-fixed sixteen_loads $CALLS
	expect ".calls == $CALLS"
	cost=$((printed * 1000 / CALLS - alone))
	probe_cost=$(($(probed_call) - alone))

	echo "a call takes $alone ps; apmu profile adds $cost ps and uprobes $probe_cost ps"
	timed_or_skip || return 0
	[ $((cost * 200)) -lt $alone ] || fail "the program slowed by 0.5% or more"
	[ $((cost * 100)) -le $probe_cost ] || fail "uprobes cost less than 100 times as much"
}

run_tests profiling_is_cheap
