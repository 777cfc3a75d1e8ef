#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# apmu tune.
# shellcheck disable=SC2154,SC2016 # tap.sh sets $scratch and $output, and jq has its own $names

. ./cli.sh

victim='apmu-load --quiet --size 128 --accesses 100000 chase'
# Jobs of 5000 hits of 48 cycles take 1 ms, and three times that beside hogs.
loop='--period 5000 --accesses 5000 --size 64 LLCr'

setup() {
	apmu budget set default --burst 1500us
	apmu budget save "$scratch/before"
}

teardown() {
	stop_hogs
	apmu budget clear --all
}

expect_setup_as_before() {
	apmu budget save | cmp - "$scratch/before"
}

mistakes_are_named() {
	refused 2 'give a target' tune true
	refused 2 'name a command' tune -s 5
	refused 2 'percentage above 0' tune -s 0 true
	refused 2 "'stressors' or 'running'" tune -s 5 -b all true
	refused 2 'give a target' tune -s 5 -d 3ms true
	refused 2 'takes --deadline' tune -s 5 -R "$scratch/page" true
	refused 2 'takes stressors' tune -d 3ms -b running -R "$scratch/page" true
	refused 2 'different files' tune -d 3ms -R "$scratch/out" -o "$scratch/out" true
	refused 1 'cannot write /nonesuch/x' tune -d 3ms -b compute -R /nonesuch/x true
	refused 1 'true had no job' tune -d 3ms -b running -o "$scratch/out" true
	refused 1 'deadline_us' tune -d 11s -b running -o "$scratch/out" true
	refused 127 'cannot run nonesuch' tune -d 3ms -b running -o "$scratch/out" nonesuch
	refused 1 'but not all' tune -s 5 -C "0-$last_cpu" true
	refused 1 'cannot write /nonesuch/x' tune -s 5 -b running -o /nonesuch/x true
	refused 1 'false failed with status 1' tune -s 5 -b running -o "$scratch/out" false
	[ ! -e "$scratch/out" ]
	expect_setup_as_before
}

# Runs of the victim, start-up included, as tune times them. They are many, because perf's own
# start is timed too and suffers more. Without -C, so would be its visits to the busy CPUs.
runs_ns() {
	taskset -c "$last_cpu" perf stat -C "$last_cpu" -x , -e duration_time \
		sh -c "for run in $(seq -s ' ' 30); do $victim; done" 2>&1 | cut -d , -f 1
}

the_result_holds_beside_programs_that_it_never_ran() {
	! kernel_is_slow || skip "this kernel varies a run's time by more than the target"
	# shellcheck disable=SC2086 # a command
	apmu tune --slowdown ' 10%' -o "$scratch/tuned" --json -- $victim >"$scratch/out"
	cat "$scratch/out"
	expect_setup_as_before
	holds '.reached and .result.slowdown_percent <= 10 and .result.act_percent > 5 and
	       (.trade_off | any(.act_percent and .slowdown_percent > 10))' "$scratch/out"

	alone=$(runs_ns)
	apmu budget restore "$scratch/tuned"
	for cpu in 0 1 2; do
		taskset -c $cpu mbw -q -n 100000 -t0 2 >/dev/null &
		others="${others:-} $!"
	done
	sleep 0.3
	beside=$(runs_ns)
	# shellcheck disable=SC2086 # one process a word
	kill $others
	echo "alone $alone ns, beside mbw $beside ns, $(cat $resctrl/info/enforcement)"
	cat $resctrl/schemata $resctrl/throttle_count
	! timed_or_skip || expect_between "$beside" "$alone" $((alone * 115 / 100))
}

what_is_running_can_be_the_rival() {
	hog 1 MMrw
	apmu tune -s 15 -b Running -r 1 -o "$scratch/tuned" apmu-load -q -s 128 -n 50000 chase \
		>"$scratch/out"
	cat "$scratch/out"
	expect_match "$(cat "$scratch/out")" 'slower beside what runs'
	holds '.groups | map(.name) == ["default", "tuned"] and .[0].limits.ACT >= 5' "$scratch/tuned"
	expect_setup_as_before
}

a_target_out_of_reach_gives_what_is_reachable() {
	refused 3 'out of reach' tune -s 0.01 -r 1 -o "$scratch/tuned" apmu-load -q -n 10 -s 4 chase
	expect_setup_as_before
	apmu budget restore "$scratch/tuned"
	expect_eq "$(grep ACT $resctrl/schemata)" "$(grep ACT $resctrl/min_schemata)"
}

a_slowdown_goes_by_the_jobs() {
	! kernel_is_slow || skip "this kernel is too slow to compare the two clocks"
	apmu tune -s 1000 -b LLCrw -r 1 -o "$scratch/tuned" -j \
		sh -c "exec apmu-load -j --jobs 12 $loop >>$scratch/own" >"$scratch/out"
	# By the loop's own clock. The second run was alone, and the last one is the result.
	own=$(jq -s '100 * .[-1].mean_ns / .[1].mean_ns | round' "$scratch/own")
	expect_near "$(jq '100 + .result.slowdown_percent | round' "$scratch/out")" "$own" 10
}

expect_on_page() {
	tr '\n' ' ' <"$scratch/page" | grep -Fq -e "$1" || fail "the page lacks: $1"
}

# Without a PATH, the stressor "spawn" finds no program to start.
a_deadline_is_kept_and_the_page_tells_how() {
	PATH=/nonesuch "$(command -v apmu)" tune --deadline ' 2.5 MS' --beside 'mmrw, Spawn' -j \
		-g '-<b>&' -o "$scratch/tuned" --report "$scratch/page" -- \
		/bin/sh -c "exec $(command -v apmu-load) --jobs 12 $loop" "<script>'$(printf '\033')" \
		>"$scratch/out"
	expect_setup_as_before
	holds '.reached and .result.late == 0 and .result.jobs >= 11 and
	       .result.stage == "confirm" and .result.worst_us <= 2500' "$scratch/out"
	! timed_or_skip || chip_overlaps_reads ||
		holds '.rivals.MMrw.unprotected.late > 0 and .result.slack_us > 0 and
		       .result.ways > 0 and .result.left_percent > 50' "$scratch/out"

	for text in 'No job missed the deadline of 2.5 ms' 'from the QEMU model' 'not bounds' \
		'not tested</a>: 10 of 11' \
		'claims no compliance' "$(uname -r)" '<svg' '<th>-&#60;b&#62;&#38;</th>' \
		'&#60;script&#62;' '\x1b' '<code>spawn</code> cannot run on this machine' \
		'left out the stressor <code>fencei</code>' 'Other masters</th><td>Only a device' \
		">$(jq .result.jobs "$scratch/out" | sed 's/^/0 of /')<"; do
		expect_on_page "$text"
	done
	! grep -E '<script|<b>&|src=|https?:|\bnan\b' "$scratch/page" || fail 'that is on the page'

	apmu budget restore "$scratch/tuned"
	for cpu in 0 1 2; do
		hog $cpu MMr
	done
	# shellcheck disable=SC2086 # arguments
	apmu-load -j -c "$last_cpu" --deadline 2500 --warm-up 1 --jobs 20 $loop >"$scratch/own"
	! timed_or_skip || holds '.missed == 0' "$scratch/own"
}

a_deadline_that_is_kept_anyway_gets_no_shield() {
	# shellcheck disable=SC2086 # arguments
	apmu tune -d 50ms -b running -o "$scratch/tuned" apmu-load --jobs 4 $loop
	holds '(.shields | not) and .groups[0].hush == 0 and .groups[1].deadline_us == 50000' \
		"$scratch/tuned"
}

a_deadline_out_of_reach_gives_what_is_reachable() {
	# shellcheck disable=SC2086 # arguments
	refused 3 'out of reach' tune -d 500 -b running -o "$scratch/tuned" apmu-load --jobs 4 $loop
	expect_match "$output" 'the worst response is [12]\.[0-9]+ ms'
	holds '.groups[0].hush == 1 and .groups[1].slack_us == 0' "$scratch/tuned"
	expect_setup_as_before
}

# Its jobs end in the first run only, as if it never caught up in the others.
a_loop_that_stops_sleeping_is_not_on_time() {
	refused 3 'the jobs fall behind' tune -d 50ms -b running -o "$scratch/tuned" sh -c \
		"[ ! -e $scratch/ran ] || exit 0; : >$scratch/ran; exec apmu-load --jobs 4 $loop"
}

# interrupt SIGNAL OPTION: sends that to every apmu process during a trial.
interrupt() {
	apmu tune "$2" -b running -o "$scratch/tuned" \
		sh -c 'echo >"$0"; exec sleep 0.3' "$scratch/started" &
	read -r _ <"$scratch/started"
	expect_eq "$(contents tuned/critical budget_mode)" '1 yield'
	# shellcheck disable=SC2046 # one process a word
	kill -"$1" $(pidof apmu)
	! wait $! || fail 'it succeeded'
	[ "$1" != KILL ] || sleep 0.6
	expect_setup_as_before
	[ ! -e "$scratch/tuned" ] && [ ! -e /run/apmu/shields.json ]
}

any_interruption_leaves_the_machine_as_it_was() {
	mkfifo "$scratch/started"
	for signal in TERM HUP KILL; do
		interrupt $signal --slowdown=5
	done
	interrupt TERM --deadline=3ms
	interrupt KILL --deadline=3ms
}

every_channel_is_stressed_and_mitigated() {
	# shellcheck disable=SC2086 # arguments
	apmu tune -d 2.5ms -j -o "$scratch/tuned" -R "$scratch/page" apmu-load --jobs 30 $loop \
		>"$scratch/out"
	holds '.alone.mean_us as $alone | .rivals | length == 10 and
	       all(.unprotected.mean_us > 1.5 * $alone and .protected.late == 0 and
		   .protected.left_percent > 30)' "$scratch/out"
	expect_eq "$(grep -c 'Not tested' "$scratch/page")" 1
}

# Tests that are named are run instead of the short ones.
[ $# = 0 ] || { run_tests "$@"; exit; }
run_tests mistakes_are_named the_result_holds_beside_programs_that_it_never_ran \
	what_is_running_can_be_the_rival a_target_out_of_reach_gives_what_is_reachable \
	a_slowdown_goes_by_the_jobs a_deadline_is_kept_and_the_page_tells_how \
	a_deadline_that_is_kept_anyway_gets_no_shield \
	a_deadline_out_of_reach_gives_what_is_reachable a_loop_that_stops_sleeping_is_not_on_time \
	any_interruption_leaves_the_machine_as_it_was
