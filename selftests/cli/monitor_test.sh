#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# apmu capture and top.
# shellcheck disable=SC2154,SC2016 # tap.sh sets $scratch and $output, and jq has its own $names

. ./cli.sh

teardown() {
	stop_hogs
}

mistakes_are_named() {
	refused 2 'name the events' capture -P 1ms
	refused 2 'two events are called' capture -e mem_read_total -e MEM_READ_TOTAL
	refused 2 'too many' capture -e "$(seq -s , 17 | sed 's/[0-9][0-9]*/mem_read_total/g')"
	refused 2 'need a --threshold' capture -e mem_read_total --freeze
	refused 1 '2500' capture -e mem_read_total -P 2499
	refused 1 'cannot write /nonesuch/x' capture -e mem_read_total -o /nonesuch/x
	refused 2 'at least 1ms' top -i 10us
}

capture_prints_csv_at_its_period() {
	apmu capture -e mem_read/source=2/,llc_read_total/name=Reads/ -P 100us -n 21 >"$scratch/out"
	expect_eq "$(head -n 1 "$scratch/out")" \
		'sequence,time_ns,cycle,cause,skew,overwritten,mem_read/source=2/,Reads'
	expect_eq "$(grep -Ec '^([0-9]+,){3}period,[0-9]+,0,[0-9]+,[0-9]+$' "$scratch/out")" 21
	expect_near "$(awk -F , '$1 == 10 { t = $2 } END { print $2 - t }' "$scratch/out")" 1000000 1
	expect_near "$(awk -F , '$1 == 10 { t = $3 } END { print $3 - t }' "$scratch/out")" 250000 1
}

a_command_ends_when_the_output_is_no_longer_read() {
	mkfifo "$scratch/alive" "$scratch/go"
	apmu capture -e mem_read_total -P 1ms -- sh -c 'exec sleep 20 >"$0"' "$scratch/alive" |
		{ read -r _ <"$scratch/go"; } &
	timeout 5 sh -c 'exec <"$0/alive" && echo >"$0/go" && cat' "$scratch"
}

capture_quotes_a_label_with_a_comma() {
	expect_match "$(apmu capture -e apmu/mem_read,source=2/ true)" ',"apmu/mem_read,source=2/"$'
}

capture_takes_a_period_in_which_a_counter_could_wrap() {
	apmu capture -e mem_read_total -P 80ms -n 2 --json >"$scratch/out"
	holds '.[1].cycle - .[0].cycle - 20000000 | fabs < 1000' "$scratch/out" --slurp
}

capture_answers_sigusr1_and_ends_on_sigint() {
	mkfifo "$scratch/pipe"
	apmu capture -e llc_read_total >"$scratch/pipe" &
	{
		read -r _
		kill -USR1 $!
		read -r requested
		kill -INT $!
		read -r last
	} <"$scratch/pipe"
	wait $!
	expect_match "$requested" '^0,.*,request,'
	expect_match "$last" '^1,.*,end,'
}

capture_keeps_what_led_up_to_the_trigger() {
	hog 2 LLCr
	apmu capture -e mem_read_total --trigger llc_read/source=2/ --threshold 20000 --freeze \
		-P 10000 --defer --buffer 15 --json >"$scratch/out" 2>"$scratch/errors"
	holds 'length == 15 and .[0].overwritten == .[0].sequence and .[0].sequence > 0 and
	       (.[:-1] | all(.cause == "period" and .values["llc_read/source=2/"] < 20000)) and
	       (.[-1] | .cause == "threshold" and .values["llc_read/source=2/"] >= 20000)' \
		"$scratch/out" --slurp
	expect_match "$(cat "$scratch/errors")" \
		"^apmu capture: $(head -n 1 "$scratch/out" | jq .sequence) of [0-9]+ captures were over"
}

# Each load of a pointer chase moves a line at each level, and each of 250 ticks a second adds
# some 1000 reads from the LLC. The CPU is nearly always waiting for one of those reads.
top_agrees_with_the_rate_of_a_load() {
	apmu-load --cpu 2 --time 10 --json chase >"$scratch/load"
	hog 2 chase
	# Long enough that the start of top's own sampling on each CPU does not count.
	taskset -c 0 apmu top -i 200ms -n 1 --json >"$scratch/out"
	cat "$scratch/load"
	holds ".cpus | map(.cpu) == [range($last_cpu + 1)]" "$scratch/out"
	timed_or_skip || return 0
	holds '($load[0] | 1e9 * .accesses / .ns) as $loads | (16 / 1048576) as $mib |
	       def near($x): . / $x - 1 | fabs < 0.1;
	       (.cpus[2] | (.mem_read_mib_s | near($loads * 4 * $mib)) and
			   (.llc_read_mib_s | near(($loads + 250000) * $mib)) and
			   (.llc_read_mib_s / $mib * .llc_read_latency_cycles | near(250e6)) and
			   .mem_read_latency_cycles < .llc_read_latency_cycles) and
	       .cpus[3].mem_read_mib_s < .cpus[2].mem_read_mib_s / 100 and
	       (.total.mem_read_mib_s - ([.cpus[].mem_read_mib_s] | add) | fabs < 0.03)' \
		"$scratch/out" --slurpfile load "$scratch/load"
}

# What the load loses is how much slower it is than alone, within a tenth and 2% of its time.
# Its CPU's reads include those of the ticks, as above.
top_shows_the_time_that_a_load_loses() {
	apmu-load --cpu 2 --time 30 --json LLCr >"$scratch/alone"
	hog 1 LLCrw
	hog 3 LLCrw
	hog 2 LLCr
	taskset -c 0 apmu top -i 100ms -n 1 --json >"$scratch/out"
	timed_or_skip || return 0
	holds '(.cpus[2].llc_read_mib_s * 1048576 / 16) as $reads |
	       (100 - 100 * $reads / ($alone[0] | 1e9 * .accesses / .ns + 250000)) as $lost |
	       def is_right: . - $lost | fabs < $lost / 10 + 2;
	       (.groups[0].lost_percent - .total.lost_percent | fabs < 1) and
	       (.cpus[2].lost_percent | is_right) and
	       (.processes[] | select(.pid == $pid).lost_percent |
		if $cpus > 4 then . == null else is_right end)' \
		"$scratch/out" --slurpfile alone "$scratch/alone" \
		--argjson pid "${hogs##* }" --argjson cpus $((last_cpu + 1))
}

run_tests mistakes_are_named capture_prints_csv_at_its_period \
	capture_quotes_a_label_with_a_comma capture_takes_a_period_in_which_a_counter_could_wrap \
	capture_answers_sigusr1_and_ends_on_sigint capture_keeps_what_led_up_to_the_trigger \
	a_command_ends_when_the_output_is_no_longer_read top_agrees_with_the_rate_of_a_load \
	top_shows_the_time_that_a_load_loses
