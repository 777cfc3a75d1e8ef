#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# apmu jobs: that it names the causes which are planted in known jobs, and how it is used.
# shellcheck shell=dash disable=SC2154,SC2016 # tap.sh sets $scratch and $output, and jq has its own $names

. ./cli.sh

loop='apmu-load --quiet --period 5000 --accesses 2000'

teardown() {
	apmu budget clear --all
}

need_timing() {
	timing_is_checked || skip "this kernel is too slow for a deadline"
}

# expect_named PLANT CAUSE LEAST MOST [ARGUMENT]...: for so many of the 20 planted jobs, apmu jobs
# gives CAUSE, and blames the right process. Each entry's five parts add up, but for rounding.
expect_named() {
	local plant=$1 cause=$2 least=$3 most=$4 named

	shift 4
	apmu jobs --late --json -o "$scratch/out" "$@" -- ./planted "$plant" "$scratch/planted"
	named=$(jq --slurp --slurpfile planted "$scratch/planted" --arg cause "$cause" '
		def sum: .waking_ns + .running_ns + .preempted_ns + .blocked_ns + .lost_ns;
		def is_planted: .release_ns as $ns | any($planted[0].releases[]; $ns - . | fabs < 1e6);
		if any(sum - .response_ns | fabs > 5) then error("the parts do not add up") end |
		map(select(is_planted and .cause == $cause and (.blamed.pid // 0) == $planted[0].pid)) |
		length' "$scratch/out")
	echo "$plant: $named of 20, in $(wc -l <"$scratch/out") entries"
	expect_between "$named" "$least" "$most"
}

# expect_causes_named ARGUMENT...: those from which no shield saves a job.
expect_causes_named() {
	expect_named preemption preempted 19 20 "$@"
	expect_named mutex blocked 19 20 "$@"
	expect_named pi-mutex blocked 19 20 "$@"
	expect_named work running 19 20 "$@"
}

each_cause_is_named() {
	need_timing
	expect_named burst memory 19 20 --deadline 3ms
	expect_causes_named --deadline 3ms
}

each_cause_is_named_under_a_shield() {
	need_timing
	apmu budget shield loop --cpus '' --deadline 3ms
	expect_named burst memory 0 0 loop
	expect_causes_named loop
}

kept_jobs_are_explained_in_words() {
	name=$(printf 'a\033b')
	# shellcheck disable=SC2086 # a command line
	apmu budget run "$name" --deadline 100us -- $loop --cpu 3 --jobs 6 LLCr
	apmu jobs --late --once >"$scratch/out"
	expect_eq "$(grep -c '^Job [0-9]* of a\\x1bb took .* deadline of 100 us$' "$scratch/out")" \
		"$(sed -n 's/^late //p' "$resctrl/$name/job_stats")"
	# On PREEMPT_RT, the kernel's threads can preempt a job for longer than it works.
	timed_or_skip && cause='its own work' || cause='.*'
	expect_match "$(apmu jobs "$name" -l -n 3 | xargs)" \
		"^(Job .* Main cause: $cause, .* on CPU 3 wake-up latency .* lost to memory .*){3}\$"
	apmu jobs --once --json >"$scratch/out"
	holds '.groups[0] | .name == "a\u001bb" and .jobs >= 5 and .late == .jobs and
	       .mean_response_us > 320 and .worst_response_us >= .mean_response_us' "$scratch/out"

	# The next group gets the same id.
	apmu budget clear "$name"
	apmu budget set next --cpus '' --deadline 1s
	expect_eq "$(apmu jobs next --late --once)" ''
	# shellcheck disable=SC2086
	apmu budget run next -- $loop --jobs 3 LLCr
	expect_eq "$(apmu jobs next --late --once)" ''
}

a_commands_group_lasts_as_long_as_apmu() {
	sort $resctrl/info/setup >"$scratch/before"
	refused 7 '^jobs-[0-9]+ +[0-9]+ +0 +5000000 ' jobs -d 5s -C 3 -- \
		sh -c 'grep -q "Cpus_allowed_list:.3$" /proc/$$/status && exit 7'
	refused 127 'cannot run nonesuch' jobs -d 3ms -- nonesuch
	refused 1 'deadline_us' jobs -d 1h -- true
	sort $resctrl/info/setup | diff "$scratch/before" -

	mkfifo "$scratch/running"
	apmu jobs -d 1s -C 3 -- sh -c 'echo >"$0"; exec sleep 20' "$scratch/running" &
	read -r _ <"$scratch/running"
	expect_eq "$(wc -l <$resctrl/jobs-$!/tasks)" 1
	usleep 100000
	expect_match "$(grep Cpus_allowed_list /proc/$!/status)" '	0-2$'
	kill -9 $!
	for _ in $(seq 50); do
		[ -d $resctrl/jobs-$! ] || break
		usleep 100000
	done
	sort $resctrl/info/setup | diff "$scratch/before" -
}

mistakes_are_named() {
	refused 1 'no group is critical' jobs
	refused 1 "no group 'loop'" jobs loop
	refused 1 "'default' is not critical" jobs default
	refused 2 'is for a command' jobs loop --deadline 3ms
	refused 2 'without a --deadline' jobs --late -- true
	refused 1 'CPU 9 is not online' jobs --cpus 3,9 -- true
	refused 2 "unexpected argument 'b'" jobs a b
}

run_tests each_cause_is_named each_cause_is_named_under_a_shield kept_jobs_are_explained_in_words \
	a_commands_group_lasts_as_long_as_apmu mistakes_are_named
