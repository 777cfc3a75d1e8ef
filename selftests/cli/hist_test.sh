#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# apmu hist, against its own arithmetic and against perf.
# shellcheck shell=dash disable=SC2154,SC2016 # tap.sh sets $scratch and $output, and jq has its own $names

. ./cli.sh

teardown() {
	stop_hogs
	apmu budget clear --all
}

# Each band is the sum of its buckets, and each percentile has its rank among the responses.
expect_consistent() {
	holds '. as $h | def sum(f): [$h.buckets[] | select(f) | .responses] | add // 0;
	       def is($x; $share): sum(.from <= $x) >= $share * $h.responses and
				   sum(.to < $x) < $share * $h.responses;
	       sum(true) == .responses and .samples + .missed == .responses and
	       all(.bands[]; . as $b | sum(.from >= $b.from and .to <= $b.to) == .responses) and
	       ([.bands[].responses] | add) == .responses and
	       sum(.from > $h.cycles.max) == 0 and sum(.to < $h.cycles.min) == 0 and
	       is(.cycles.p50; 0.5) and is(.cycles.p90; 0.9) and is(.cycles.p99; 0.99) and
	       is(.cycles["p99.9"]; 0.999)' "$scratch/out"
}

# The policy takes two totals at the LLC, and each band one, with a counter for every CPU.
need_room_for_edges() {
	need_counters $((4 * (last_cpu + 1) + 1))
}

load_four_cpus='for cpu in 0 1 2 3; do apmu-load --quiet -c $cpu --accesses 30000 LLCrw & done; wait'

expect_exact_bands() {
	expect_consistent
	holds '.exact and any(.bands[]; .from == 128)' "$scratch/out"
}

# beside_perf EVENT TERMS [OPTION]...: perf counts EVENT's responses, and those of 128 cycles or
# more, once around hist and once within it. Its counts bound those of hist on either side.
beside_perf() {
	local event="$1" terms="$2" events

	shift 2
	events="apmu/$event$terms/,apmu/$event$terms,info,info_op=8,info_start=7,info_end=15"
	events="$events,info_lower=1/"
	taskset -c 0 perf stat -x ';' -e "$events" -o "$scratch/outer" -- \
		apmu hist -e "apmu/$event$terms/" --json -o "$scratch/out" "$@" -- \
		perf stat -x ';' -e "$events" -o "$scratch/inner" -- sh -c "$load_four_cpus"
	expect_exact_bands
	# shellcheck disable=SC2046 # one count a word
	set -- $(awk -F ';' '/apmu/ { print $1 }' "$scratch/inner" "$scratch/outer") \
		$(jq '.responses, ([.bands[] | select(.from >= 128).responses] | add)' "$scratch/out")
	echo "all: $1 <= $5 <= $3; from 128 cycles: $2 <= $6 <= $4"
	expect_between "$5" "$1" "$3"
	expect_between "$6" "$2" "$4"
	# On a slow kernel the loads may not meet, and then no read is that slow.
	! timed_or_skip || [ "$2" -gt 0 ]
}

mistakes_are_named() {
	refused 2 'needs a source' hist -e mem_read
	refused 2 'has no latency' hist -e apmu/event=1,port=5/
	refused 2 'one event' hist -e mem_read_total,llc_read_total
	refused 1 'dwell' hist --dwell 1000000
	refused 2 '100 is no edge; 96 and 104 are' hist --edges 64,100
	refused 2 'from 1 to 61440' hist --edges 0
	refused 2 'at most 24 edges' hist --edges "$(seq -s , 16),$(seq -s , 18 2 32),64"
}

# Without a dwell the policy samples few responses, and the slowest of each bunch.
one_cpu_is_counted_as_perf_counts_it() {
	beside_perf llc_read_responses ,source=2 --dwell 0
	holds '.samples < 0.75 * .responses and .fewer_edges == null' "$scratch/out"
}

a_total_is_counted_as_perf_counts_it() {
	need_room_for_edges
	beside_perf llc_read_responses_total ''
}

# There are too few counters left for perf as well.
a_total_is_counted_beside_a_budget() {
	need_room_for_edges
	apmu budget set bulk --cpus 3 ACT=50
	apmu hist -e llc_read_responses_total --json -o "$scratch/out" -- sh -c "$load_four_cpus"
	expect_exact_bands
	holds '.responses > 4 * 30000' "$scratch/out"
}

an_empty_band_stays_empty() {
	hog 1 LLCr
	# The round trip to the LLC alone takes longer than 8 cycles, and CPU 1 reads no device.
	apmu hist -e llc_read/source=1/ -E 8,2048 -t 5ms --json >"$scratch/out"
	expect_consistent
	holds '.bands[0] == {from: 0, to: 7, responses: 0} and .cycles.min >= 8 and
	       .responses > 10000' "$scratch/out"
}

chosen_edges_get_those_that_the_counters_need_between_them() {
	hog 1 LLCr
	apmu hist -e llc_read/source=1/ --edges ' 1024, 24,24 ,' -t 1ms --json >"$scratch/out"
	expect_consistent
	# From 24 = 3 * 8, a counter reaches 16 * 8 at most.
	holds '[.bands[].from] == [0, 24, 128, 1024] and .fewer_edges == null' "$scratch/out"
	apmu hist --edges None -t 1ms --json >"$scratch/out"
	expect_consistent
	holds '[.bands[].from] == [0] and .fewer_edges == null' "$scratch/out"
}

too_few_counters_give_fewer_edges_and_say_so() {
	need_room_for_edges
	apmu hist -E 32,48,64,96,128,192,256 -t 1ms >"$scratch/out"
	# Of 32 counters, the PE and the policy take 9 or 10, and each band 4.
	expect_match "$(cat "$scratch/out")" '^Exact at these edges: 32 48 64 96$'
	expect_match "$(cat "$scratch/out")" '^There are fewer edges, as too few counters are free'
}

a_budget_gets_the_counters_of_the_edges() {
	need_room_for_edges
	hog 1 LLCr
	apmu hist -E 32,48,64,96,128 --json -o "$scratch/out" -- \
		sh -c 'apmu budget set bulk --cpus 1-3 ACT=50 && sleep 0.02'
	expect_consistent
	holds '.exact == false and .responses > 10000' "$scratch/out"
}

the_drawing_has_every_response_and_no_row_across_an_edge() {
	need_room_for_edges
	hog 1 LLCrw
	hog 2 LLCr
	apmu hist -E 44,104 -t 5ms >"$scratch/out"
	cat "$scratch/out"
	expect_eq "$(awk '$2 == ".." { sum += $4 } END { print sum }' "$scratch/out")" \
		"$(sed -n '1s/.*: \([0-9]*\) responses$/\1/p' "$scratch/out")"
	expect_eq "$(awk '$2 == ".." && ($1 == 44 || $1 == 104)' "$scratch/out" | wc -l)" 2
	expect_match "$(cat "$scratch/out")" '\|#{40}$'
	expect_match "$(cat "$scratch/out")" '^ +min +p50 +p90 +p99 +p99.9 +max$'
}

no_response_gives_no_percentiles() {
	echo 0 >/sys/devices/system/cpu/cpu3/online
	apmu hist -e mem_write/source=3/ -t 1ms --json >"$scratch/out" || true
	echo 1 >/sys/devices/system/cpu/cpu3/online
	holds '.responses == 0 and .cycles == null and .buckets == [] and .exact' "$scratch/out"
}

run_tests mistakes_are_named one_cpu_is_counted_as_perf_counts_it \
	a_total_is_counted_as_perf_counts_it a_total_is_counted_beside_a_budget \
	an_empty_band_stays_empty chosen_edges_get_those_that_the_counters_need_between_them \
	too_few_counters_give_fewer_edges_and_say_so a_budget_gets_the_counters_of_the_edges \
	the_drawing_has_every_response_and_no_row_across_an_edge no_response_gives_no_percentiles
