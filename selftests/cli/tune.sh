#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# apmu tune.
# shellcheck disable=SC2154,SC2016 # tap.sh sets $scratch and $output, and jq has its own $names

. ./cli.sh

victim='apmu-load --quiet --size 128 --accesses 100000 chase'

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
	refused 1 'but not all' tune -s 5 -C "0-$last_cpu" true
	refused 1 'cannot write /nonesuch/x' tune -s 5 -b running -o /nonesuch/x true
	refused 1 'false failed with status 1' tune -s 5 -b running -o "$scratch/out" false
	[ ! -e "$scratch/out" ]
	expect_setup_as_before
}

# Six runs of the victim, start-up included, as tune times them.
runs_ns() {
	taskset -c "$last_cpu" perf stat -x , -e duration_time \
		sh -c "for run in 1 2 3 4 5 6; do $victim; done" 2>&1 | cut -d , -f 1
}

the_result_holds_beside_programs_that_it_never_ran() {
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
	echo "alone $alone ns, beside mbw $beside ns"
	! timing_is_checked || expect_between "$beside" "$alone" $((alone * 112 / 100))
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
	holds '.groups[0].limits.ACT == 5' "$scratch/tuned"
	expect_setup_as_before
}

any_interruption_leaves_the_machine_as_it_was() {
	mkfifo "$scratch/started"
	for signal in TERM HUP KILL; do
		apmu tune -s 5 -b running -o "$scratch/tuned" \
			sh -c 'echo >"$0"; exec sleep 0.3' "$scratch/started" &
		read -r _ <"$scratch/started"
		# shellcheck disable=SC2046 # one process a word
		kill -$signal $(pidof apmu)
		! wait $! || fail 'it succeeded'
		[ $signal != KILL ] || sleep 0.6
		expect_setup_as_before
		[ ! -e "$scratch/tuned" ]
	done
}

run_tests mistakes_are_named the_result_holds_beside_programs_that_it_never_ran \
	what_is_running_can_be_the_rival a_target_out_of_reach_gives_what_is_reachable \
	any_interruption_leaves_the_machine_as_it_was
