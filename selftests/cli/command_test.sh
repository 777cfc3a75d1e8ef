#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The apmu command: its help, and info, list, load and unload.
# shellcheck disable=SC2154,SC2016 # tap.sh sets $scratch and $output, and jq has its own $names

. ./cli.sh

teardown() {
	apmu unload bursts 2>/dev/null || true
}

every_verb_has_help() {
	verbs=$(apmu --help | awk '/^  [a-z]/ { print $1 }')
	expect_match "$(echo "$verbs" | xargs)" 'info events list load unload top jobs watch metrics'
	for verb in $verbs; do
		expect_match "$(apmu "$verb" --help)" "^Usage: apmu $verb"
	done
	expect_match "$(apmu --version)" '^apmu [0-9]+\.[0-9]+\.[0-9]+$'
}

mistakes_are_named() {
	refused 2 'name a verb'
	refused 2 "no verb 'lsit'" lsit
	refused 2 "^apmu info: unrecognized option '--jsno'" info --jsno
	refused 2 "unexpected argument 'all'" info all
	refused 2 "no parameter 'limit'" load bursts.apmu limit=1
	refused 2 'threshold takes a whole number from 0 to 1000000' load bursts.apmu threshold=-1
	refused 2 "goes after '--'" load bursts.apmu sleep 1
	refused 2 "takes a time above 0.*'1,5s'" load bursts.apmu --time 1,5s
	refused 2 'list of CPUs' load bursts.apmu --throttle 3-1
	refused 2 'only one of' load bursts.apmu --check --detach
	refused 1 'period' load bursts.apmu --period 10
	refused 1 'CPU' load bursts.apmu --event apmu/mem_read,source=9/
	refused 1 'write \./bursts' load bursts
	refused 1 'not a compiled policy' load ./cli.sh
	refused 1 'larger than' load /dev/zero
	refused 1 'no policy 999' unload 999
	refused 127 'cannot run nonesuch' load bursts.apmu -- nonesuch
	expect_eq "$(apmu list)" 'No policy is loaded.'
}

output_that_cannot_be_written_is_an_error() {
	expect_failure sh -c 'apmu info >/dev/full'
	expect_match "$output" 'No space left'
}

an_unprivileged_user_is_told_why() {
	expect_failure as_nobody load capture -e mem_read_total -t 1ms
	expect_match "$output" 'Permission denied|CAP_SYS_RAWIO'
}

info_names_the_holder_of_each_counter() {
	apmu info --json >"$scratch/idle"
	holds '.clock_hz == 250000000 and .counters == 32 and .free_counters == 32 and
	       .pe_state == "parked" and .held_counters == []' "$scratch/idle"

	apmu load bursts.apmu threshold=1000000 -o /dev/null -- apmu info >"$scratch/busy"
	expect_match "$(cat "$scratch/busy")" '^Counters: +30 of 32 free'
	expect_match "$(cat "$scratch/busy")" '^ +[0-9]+  0x.* 1  policy bursts$'
}

a_check_shows_the_parameters_and_loads_nothing() {
	expect_match "$(apmu load --check bursts.apmu)" '^threshold +100 +0 +1000000$'
	expect_match "$(apmu load --check bursts.apmu)" 'in cycles: start=50000 period=10000$'
	expect_match "$(apmu load --check crash.apmu)" '^bias +-2 +-5 +5$'
	refused 2 'from -5 to 5' load --check crash.apmu bias=-6
	expect_eq "$(apmu list --json)" '[]'
}

load_prints_records_and_state_by_name() {
	apmu load bursts.apmu ' Threshold = 0' -e mem_read/source=2/ -P '2 MS' --json \
		-o "$scratch/out" -- apmu-load --quiet --cpu 2 --size 256 --accesses 1 MMr
	# With a threshold of 0, every count that is in the total is in a record too.
	holds '.[-1] as $end | .[:-1] as $records |
	       $end.params.threshold == 0 and $end.policy.period_cycles == 500000 and
	       $end.state.total > 0 and $end.state.total == ([$records[].record.count] | add) and
	       $end.policy.records == ($records | length)' "$scratch/out" --slurp
}

load_passes_on_the_status_of_its_command() {
	refused 3 'runs' load bursts.apmu -- sh -c 'exit 3'
	apmu load bursts.apmu --time 5ms -- sleep 1000 >/dev/null
}

a_detached_policy_is_listed_changed_and_unloaded() {
	id=$(apmu load --detach bursts.apmu threshold=1000000)
	expect_match "$(apmu list)" "^ *$id  bursts +running +detached"
	refused 1 'another file' load crash.apmu --attach "$id"
	apmu load bursts.apmu --attach "$id" threshold=999999 --time 1ms >/dev/null
	expect_match "$(apmu load bursts.apmu --attach Bursts --time 1ms)" 'threshold=999999'

	second=$(apmu load --detach bursts.apmu)
	refused 1 'several policies' unload bursts
	refused 1 'no policy nonesuch' unload "$id" nonesuch
	apmu unload "$second"
	apmu list --json >"$scratch/list"
	holds "map(.id) == [$id] and .[0].runs > 0 and .[0].mean_cycles <= .[0].worst_cycles" \
		"$scratch/list"
	apmu unload BURSTS
	expect_eq "$(apmu list --json)" '[]'
}

an_eviction_is_reported() {
	refused 1 'policy crash was evicted: .*(trap|illegal|abort)' load crash.apmu
	expect_match "$output" ' 0 at cycle [0-9]+: words=\[7,11\]'
	expect_match "$output" '^State: runs=2'
}

# "show" reads the same clock before and after.
records_have_times_on_the_monotonic_clock() {
	before=$(apmu budget show --json | jq '.groups[0].time_ns')
	apmu load capture every=1 -e mem_read_total -P 1ms -t 5ms --json >"$scratch/out"
	output=$(apmu load capture every=1 -e mem_read_total -P 1ms -t 5ms --monotonic)
	after=$(apmu budget show --json | jq '.groups[0].time_ns')
	holds 'map(select(.record)) | all(.time_ns > $before and .time_ns < $after) and
	       (.[2].time_ns - .[1].time_ns - 4 * (.[2].cycle - .[1].cycle) | fabs) <= 1' \
		"$scratch/out" --slurp --argjson before "$before" --argjson after "$after"
	expect_between "$(echo "$output" | sed -En 's/^ *0 at ([0-9]+)\.([0-9]{9}) s:.*/\1\2/p')" \
		"$before" "$after"
}

an_evicted_policy_shows_its_state_and_registers() {
	# It may be evicted before the command has ended.
	apmu load --detach crash.apmu 'bias = -4' >/dev/null 2>&1 || true
	sleep 0.01
	expect_match "$(apmu list crash)" 'trapped at 0x[0-9a-f]+ \(crash\.c:15\)'
	apmu list --json crash >"$scratch/crash"
	apmu unload crash
	holds '.params.bias == -4 and .state.runs == 2 and .policy.verified and
	       .registers.a0 == .state_address and .registers.zero == 0' "$scratch/crash"
}

the_example_of_the_library_runs_shared_and_static() {
	expect_eq "$(./example-shared | grep -c '^[0-9][0-9]*$')" 10
	expect_eq "$(./example-static | grep -c '^[0-9][0-9]*$')" 10
	grep -q 'LIBAPMU_1\.0' example-shared
	expect_failure grep -q 'libapmu\.so' example-static
}

run_tests every_verb_has_help mistakes_are_named output_that_cannot_be_written_is_an_error \
	an_unprivileged_user_is_told_why info_names_the_holder_of_each_counter \
	a_check_shows_the_parameters_and_loads_nothing load_prints_records_and_state_by_name \
	load_passes_on_the_status_of_its_command a_detached_policy_is_listed_changed_and_unloaded \
	an_eviction_is_reported an_evicted_policy_shows_its_state_and_registers \
	records_have_times_on_the_monotonic_clock the_example_of_the_library_runs_shared_and_static
