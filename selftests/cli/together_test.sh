#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# hist, capture and Debian's perf stat around one program, each inside the one before.
# shellcheck disable=SC2154 # tap.sh sets $scratch

. ./cli.sh

event=apmu/mem_read,source=2/

their_totals_agree() {
	taskset -c 0 perf stat -x ';' -e $event -o "$scratch/perf" -- \
		apmu capture -e $event -P 10ms --json -o "$scratch/capture" -- \
		apmu hist -e $event --json -o "$scratch/hist" -- \
		apmu-load --quiet --cpu 2 --accesses 200000 MMr
	perf=$(awk -F ';' '/mem_read/ { print $1 }' "$scratch/perf")
	captured=$(tail -n 1 "$scratch/capture" | jq '.values[]')
	responses=$(jq .responses "$scratch/hist")
	echo "perf $perf, capture $captured, hist $responses"

	# They differ by what CPU 2 did while the inner ones started and ended.
	expect_between "$responses" 200000 "$captured"
	expect_between "$captured" "$responses" "$perf"
	! timed_or_skip || expect_near "$responses" "$perf" 1
}

run_tests their_totals_agree
