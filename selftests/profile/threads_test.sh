#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317 # run_tests calls the functions
# apmu profile: threads, running processes, the times of calls, and ifuncs.

. ./profile.sh

a_worker_is_followed() {
	profile -f sixteen_loads -e load -- ./subject sixteen_loads 5000 worker
	expect '.calls == 5000 and .measured == 5000 and quiet("load").mean == 16'
}

# Each takes 85 ms, so all three have turns. One turn has 11,000 calls, with no gap between them.
workers_that_run_at_once_are_all_counted() {
	profile -f sixteen_loads -e load -- ./subject sixteen_loads 50000 workers
	expect '.calls == 150000 and .measured > 10000 and noted("another thread") and
		.measured + .missed + .in_other_turns + .unfinished == .calls and
		(quiet("load").mean - 16 | fabs) < 0.1'
}

a_running_process_is_joined() {
	./subject sixteen_loads 100000000 worker &
	until [ "$(find /proc/$!/task -maxdepth 1 | wc -l)" = 3 ]; do
		sleep 0.01
	done
	taskset -p 1 $$ >/dev/null
	profile -f sixteen_loads -e load -p $! -t 100ms
	kill $!
	expect '.measured > 10000 and (quiet("load").mean - 16 | fabs) < 0.1'
	refused 'cannot follow process 99999' -f main -p 99999
	refused 'or give --pid' -f main -p 1 true
	timed_or_skip || return 0
	expect '.measured > 0.9 * .calls'
}

# Each nap is 5 ms.
calls_have_times() {
	before=$(apmu top -P -i 1ms -n 1 -j | jq .time_ns)
	profile -f nap -C 2 --calls -- ./subject nap 3
	after=$(apmu top -P -i 1ms -n 1 -j | jq .time_ns)
	jq -se --argjson before "$before" --argjson after "$after" \
		'length == 3 and .[0].time_ns > $before and .[2].time_ns < $after and
		 all(.duration_ns > 5e6) and
		 (.[1].time_ns - .[0].time_ns - .[0].duration_ns | . > 0 and . < 1e6)' "$scratch/json"
}

an_ifunc_leads_to_its_choice() {
	profile -f picked -C 2 -- ./subject picked 100
	expect '.calls == 100 and .measured == 100'
	output=$(apmu profile -f libc:memcpy -- ./subject choose 1 2>&1) || true
	expect_match "$output" "'memcpy' has picked the function at libc.so.6:0x"
}

run_tests a_worker_is_followed workers_that_run_at_once_are_all_counted \
	a_running_process_is_joined calls_have_times an_ifunc_leads_to_its_choice
