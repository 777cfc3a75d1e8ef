#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317 # run_tests calls the functions
# apmu selftest, on a right devicetree or, given "crossed", on crossed.dts.

# shellcheck source=selftests/lib/tap.sh
. ../lib/tap.sh

a_right_description_passes() {
	output=$(apmu selftest)
	# Five checks on each CPU
	expect_eq "$(echo "$output" | grep -c ' ok$')" $((5 * $(nproc --all)))
}

crossed_sources_are_found_and_named() {
	expect_failure apmu selftest --json
	expect_match "$output" 'mem_read is wrong under MMrw: check the order'
	expect_match "$output" '"passed": ?false'
	expect_eq "$(echo "$output" | tr '{' '\n' | grep '"wrong"' | grep -c '"cpu": *[12],')" 4
	expect_eq "$(echo "$output" | tr '{' '\n' | grep -c '"wrong"')" 4
}

if [ "${1:-}" = crossed ]; then
	run_tests crossed_sources_are_found_and_named
else
	run_tests a_right_description_passes
fi
