#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317 # run_tests calls the functions
# Finding functions, and what "apmu profile" says when it cannot measure.

# shellcheck source=profile.sh
. ./profile.sh

# jq makes one call of its library's jv_dump_string() for each tojson.
a_function_in_debians_library() {
	profile -f jv_dump_string -- jq -n '[range(50) | [., "text"] | tojson] | length'
	expect '(.file | test("libjq")) and .calls == 50 and .measured == 50 and
		all("cycles").min > 200'
}

names_as_users_type_them() {
	profile -f ' libc : usleep ' -e ' LOAD, apmu_cpu/mem_read/' -- ./subject nap 2
	expect '(.file | test("libc.so")) and .measured == 2 and (.all | length) == 3'
}

the_table_has_every_figure() {
	# Without gaps, the skid can give nearly all loads of a call to the one before.
	output=$(apmu profile -f sixteen_loads -e load -C 2 -- ./subject sixteen_loads 10000 gaps)
	echo "$output"
	expect_match "$output" '^calls: 10000, measured: 10000, interrupted: [1-9]'
	expect_match "$output" '^EVENT +TOTAL +MEAN +MIN +MAX$'
	expect_match "$output" '^load +1[0-9]{5} +16\.0 +1[5-7] +1[5-7]$'
}

a_switch_statement_is_no_exit() {
	profile -f choose -- ./subject choose 16
	expect '.calls == 16 and .measured == 16 and .notes == []'
}

a_tail_call_is_an_exit() {
	profile -f tail_call -e load -C 2 -- ./subject tail_call 20
	expect '.measured == 20 and quiet("load").max == 5 and noted("jumping to another")'
}

functions_that_milestones_cannot_cover() {
	refused 'has 4 exits \(\+0x2, \+0x6, \+0xa, \+0xc\).*--from' -f four_returns ./subject
	refused 'loops to its entry' -f loops_to_entry ./subject
	refused 'never returns' -f _start ./subject
}

calls_that_are_too_fast() {
	refused 'Too fast to follow.*: 1000 of' -f tiny -C 3 -- ./subject tiny 1000 gaps
	expect_eq "$(echo "$output" | grep -c TOTAL)" 0
}

a_call_that_is_too_long() {
	refused 'Longer than 4.3 s.*: 1 of' -f nap -- ./subject long_nap 1
}

a_call_that_never_returns() {
	profile -f escape -- ./subject escape 10
	expect '.calls == 10 and .measured == 5 and .unfinished == 1 and noted("Never ended")'
}

other_programs_are_mentioned() {
	expect_failure apmu profile --json -o "$scratch/json" -f libc:getloadavg -- \
		/usr/bin/perf stat -o /dev/null true
	expect 'noted("other programs")'
}

a_missing_symbol() {
	refused "no symbol 'absent' in .*/subject or the libraries" -f absent ./subject
	refused "does not start with a file 'libz'" -f libz:inflate ./subject
	refused 'not in the code' -f way_out ./subject
	expect_units_off
}

a_stripped_program_takes_addresses() {
	refused 'is stripped.*--from' -f sixteen_loads ./subject-stripped
	profile --from "$(address_of tail_call)" --to "$(address_of sixteen_loads)" -e load -- \
		./subject-stripped tail_call 5
	expect '.measured == 5 and quiet("load").max == 5'
}

a_wrong_architecture() {
	cp subject "$scratch/x86"
	printf '\076' | dd of="$scratch/x86" bs=1 seek=18 conv=notrunc
	refused 'another architecture' -f sixteen_loads "$scratch/x86"
	expect_units_off
}

a_program_that_crashes() {
	status=0
	output=$(apmu profile -f sixteen_loads --json -o "$scratch/json" -- \
		./subject sixteen_loads 7 missing crash 2>&1) || status=$?
	expect_eq $status $((128 + 5))
	expect_match "$output" 'killed by signal 5 '
	expect '.measured == 7'
	expect_units_off
}

a_killed_profiler_leaves_nothing() {
	apmu profile -f usleep -- ./subject nap 1000000 &
	profiler=$!
	until apmu list | grep -q profile; do
		kill -0 $profiler
	done
	refused 'Another policy is using the milestones' -f sixteen_loads ./subject
	kill -9 $profiler "$(pidof subject)"
	wait
	expect_units_off
}

bad_arguments() {
	refused 'either --function' ./subject
	refused 'either --function' --from main ./subject
	refused 'name a program' -f main
	refused 'no such program' -f main absent
	refused 'once' -f main -f nap ./subject
	refused 'a maximum' -f main -e llc_read_latency_max ./subject
	refused "two events are called 'load'" -f main -e load,load ./subject
	refused 'middle of an instruction' --from sixteen_loads+2 --to tiny ./subject
	refused 'past the symbol' --from tiny+0x100 --to tiny ./subject
	refused 'same instruction' --from tiny --to tiny+0 ./subject
	refused 'more than the 4 slots' -f tiny -e load,store,l1d_miss ./subject
	expect_units_off
}

run_tests a_function_in_debians_library names_as_users_type_them the_table_has_every_figure \
	a_switch_statement_is_no_exit a_tail_call_is_an_exit \
	functions_that_milestones_cannot_cover calls_that_are_too_fast a_call_that_is_too_long \
	a_call_that_never_returns other_programs_are_mentioned a_missing_symbol \
	a_stripped_program_takes_addresses a_wrong_architecture a_program_that_crashes \
	a_killed_profiler_leaves_nothing bad_arguments
