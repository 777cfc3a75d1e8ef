#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317 # run_tests calls the functions
# The figures of "apmu profile", for functions whose loads are known.

# shellcheck source=profile.sh
. ./profile.sh
# shellcheck source=../lib/hog.sh
. ../lib/hog.sh

CYCLE_NS=4

teardown() {
	[ -z "${other:-}" ] || kill "$other"
	stop_hogs || true
	wait
	[ -z "${budget:-}" ] || apmu budget clear --all
}

expect_loads() {
	expect "quiet(\"load\") | .min >= $1 - 1 and .max <= $1 + 1"
}

back_to_back_calls_are_all_counted() {
	profile -f sixteen_loads -e load -C 2 -- ./subject sixteen_loads 10000
	expect '.calls == 10000 and .measured == 10000 and .missed == 0 and .notes == []'
	expect_loads 16
	expect 'quiet("cycles").min >= 416 - .skid_cycles'
}

# 3000 instructions, each of which takes a cycle in the model.
calls_far_apart_are_timed_exactly() {
	profile -f no_loads -e load -C 3 -- ./subject loads_after_exit 100
	expect 'quiet("cycles").mean | . > 2995 and . < 3010'
}

calls_at_any_distance_are_all_counted() {
	profile -f sixteen_loads -e load -C 2 -- ./subject-fixed sixteen_loads 10000 gaps
	expect '.calls == 10000 and .measured == 10000'
	expect_loads 16
}

# The tick comes every 4 ms, and its handler makes hundreds of loads.
interrupted_calls_are_flagged() {
	apmu profile -f sixteen_loads -e load -C 2 --calls -o "$scratch/csv" -- \
		./subject sixteen_loads 10000 missing
	expect_eq "$(head -n 1 "$scratch/csv")" call,interrupts,switched_out,cycles,load,time_ns,duration_ns
	expect_eq "$(tail -n 1 "$scratch/csv" | cut -d, -f1)" 10000
	listed=$(grep -c '^[0-9]' "$scratch/csv")
	expect_eq "$(grep -c '^[0-9]*,0,0,[0-9]*,16,' "$scratch/csv")" \
		$((listed - $(grep -c '^[0-9]*,[1-9]' "$scratch/csv")))
	timed_or_skip || return 0
	expect_eq "$listed" 10000
	expect_between "$(awk -F , '$2 + 0 && $5 >= 100' "$scratch/csv" | wc -l)" 10 40
}

calls_are_listed_as_json() {
	profile -f three_returns -e load -C 3 --calls -- ./subject three_returns 8
	expect_eq "$(jq -sc '.[4:] | map([.call, .load])' "$scratch/json")" \
		'[[5,10],[6,10],[7,20],[8,30]]'
}

recursion_is_part_of_the_outermost_call() {
	profile -f recursive -e load -C 2 -- ./subject four_levels 200
	expect '.calls == 800 and .measured == 200 and .nested == 600'
	expect_loads 44
}

# fibonacci(12) makes 465 calls.
fast_recursion_gives_no_wrong_figure() {
	apmu profile -f fibonacci -e load -C 2 --json -o "$scratch/json" -- ./subject fibonacci 10 || :
	cat "$scratch/json"
	expect '.calls == 4650 and (.measured == 10 or noted("oo fast"))'
	expect '.measured == 10 or .all == null or all("cycles").mean == null'
}

a_region_has_only_its_own_loads() {
	profile --from tail_call --to sixteen_loads -e load -C 2 -- ./subject tail_call 100
	expect '.calls == 100 and .measured == 100'
	expect_loads 5
}

a_thread_is_followed_over_all_cpus() {
	profile -f sixteen_loads -e load,mem_read -- ./subject sixteen_loads 2048 missing touring
	expect '.calls == 8192 and .measured == 8192'
	expect_loads 16
	expect 'quiet("mem_read").mean | . > 15.8 and . < 16.2'
}

time_asleep_does_not_count() {
	profile -f nap -C 2 --calls -- ./subject nap 3
	expect "select(.call == 3) | .switched_out > 4500000 / $CYCLE_NS and
		.cycles < 1000000 / $CYCLE_NS and .interrupts > 0"
}

another_process_at_the_same_addresses_does_not_count() {
	taskset -c 2 ./subject-fixed sixteen_loads 1000000000 &
	other=$!
	profile -f sixteen_loads -e load -C 2 -- ./subject-fixed sixteen_loads 20000
	expect '.calls == 20000 and .measured == 20000'
	expect_loads 16
	! timed_or_skip || expect "all(\"cycles\").total * $CYCLE_NS / $printed | . > 0.4 and . < 0.6"
}

hogs_add_latency_but_no_loads() {
	set -- -f sixteen_loads -e load,llc_read_latency -C 3 -- ./subject sixteen_loads 1000 missing
	profile "$@"
	alone=$(query 'quiet("llc_read_latency").mean')
	for cpu in 0 1 2; do
		hog $cpu MMrw
	done
	profile "$@"
	expect '.measured == 1000'
	expect_loads 16
	factor=1.5
	! chip_overlaps_reads || factor=1
	expect "quiet(\"llc_read_latency\").mean > $factor * $alone"
}

# With a load in every cycle, the loads that are gained or lost are the skid.
expect_skid_as_stated() {
	profile -f loads_at_entry -e "$1" -C 3 -- ./subject loads_at_entry 300 gaps
	expect '.measured == 300 and 4000 - quiet("load").min <= .skid_cycles'
	profile -f no_loads -e "$1" -C 3 -- ./subject loads_after_exit 300 gaps
	expect '.measured == 300 and quiet("load").max <= .skid_cycles'
}

skid_with_one_event() {
	expect_skid_as_stated load
}

skid_with_eight_events() {
	expect_skid_as_stated \
		llc_read,llc_write,mem_read,mem_write,llc_read_latency,mem_read_latency,store,load
}

skid_beside_the_regulator() {
	budget=yes
	apmu budget set limited --cpus 1-2 ACT=25
	expect_skid_as_stated load
}

run_tests back_to_back_calls_are_all_counted calls_at_any_distance_are_all_counted \
	calls_far_apart_are_timed_exactly interrupted_calls_are_flagged calls_are_listed_as_json \
	recursion_is_part_of_the_outermost_call fast_recursion_gives_no_wrong_figure \
	a_region_has_only_its_own_loads a_thread_is_followed_over_all_cpus \
	time_asleep_does_not_count another_process_at_the_same_addresses_does_not_count \
	hogs_add_latency_but_no_loads skid_with_one_event skid_with_eight_events \
	skid_beside_the_regulator
