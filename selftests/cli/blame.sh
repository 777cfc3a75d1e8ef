#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Seeing who is to blame: apmu events, top's processes, occupancy, watch and trace.
# shellcheck disable=SC2154,SC2016 # tap.sh sets $scratch and $output, and jq has its own $names

. ./cli.sh

teardown() {
	stop_hogs
	apmu budget clear --all
}

mistakes_are_named() {
	apmu budget set g --cpus 1 ACT=50
	refused 1 'no event matches' events nonesuch
	refused 2 'give --bandwidth' watch g
	refused 1 "no group 'h'" watch h -b 5
	refused 2 "MiB/s or %, not 'GB'" watch g -b 5GB
	refused 2 'takes a number' watch g -b 2,5
	refused 2 'under 100' watch g -b 5 -H 100
	refused 2 'from 10ms to 1000ms' watch g -b 5 -w 2
	refused 1 'above 0' watch g -b 0
	refused 2 'from 1ms to 100ms' trace -i 1
	apmu budget clear g
	refused 1 'counted only once' watch default -b 5
	refused 0 'no group to trace' trace -t 1ms -o "$scratch/out"
}

every_event_is_described_and_its_lines_work() {
	apmu events --json >"$scratch/out"
	set -- /sys/bus/event_source/devices/apmu_cpu/events/*
	holds 'length == $nr and all(.meaning and .unit)' "$scratch/out" \
		--argjson nr "$(printf '%s\n' "$@" | grep -vc '\.[a-z]*$')"
	expect_match "$(apmu events ' Longest' MEM_READ)" '^mem_read_latency_max, in cycles$'

	jq -r '.[] | select(.name == "llc_read_bytes") | .task, .cpu, .all' "$scratch/out" |
		while read -r line; do
			expect_match "$(eval "${line% COMMAND} true" 2>&1)" '[1-9].*/llc_read_bytes'
		done
}

# Two of the three share a CPU, so a CPU's count cannot give the answer.
top_gives_processes_the_shares_that_perf_does() {
	hog 1 MMr
	hog 2 chase
	hog 2 MMrw
	taskset -c 0 perf stat -j --per-thread -e apmu_cpu/mem_read/ -o "$scratch/counts" \
		-p "$(echo "$hogs" | xargs | tr ' ' ,)" -- apmu top -i 600ms -n 1 -j >"$scratch/out"

	grep '^{' "$scratch/counts" | jq '{ pid: (.thread | split("-")[-1] | tonumber),
					    count: (."counter-value" | tonumber) }' >"$scratch/perf"
	expect_eq "$(jq -s length "$scratch/perf")" 3
	jq -c '.processes[:4][]' "$scratch/out"
	cat "$scratch/perf"
	holds '.processes | (map(.share_percent) | . == (sort | reverse) and (add - 100 | fabs) < 1)
	       and (.[:3] | all(.name == "apmu-load"))' "$scratch/out"
	! timed_or_skip ||
		holds '.processes[:3] as $top | ($top | map(.mem_read_mib_s) | add) as $all |
		       ($perf | map(.count) | add) as $counted | $perf | all(. as $one |
		       ($top[] | select(.pid == $one.pid).mem_read_mib_s / $all) /
		       ($one.count / $counted) - 1 | fabs < 0.05)' "$scratch/out" \
			--slurpfile perf "$scratch/perf"
}

# A quarter of its rate leaves it waiting for three quarters of the time, less the overhead.
top_shows_who_is_held_back() {
	hog 1 MMr
	apmu budget set held --pid "$hogs" "MB=$(taskset -c 0 apmu top -P -i 30ms -n 1 -j |
		jq '.cpus[1].mem_read_mib_s / 4 | floor')"
	taskset -c 0 apmu top -i 200ms -n 1 --json >"$scratch/out"
	holds 'def waits: .throttled_percent | . > 50 and . < 80;
	       (.processes[] | select(.pid == $pid) | waits) and (.cpus[1] | waits) and
	       (.groups[] | select(.name == "held") | waits and .mem_share_percent > 50) and
	       .cpus[2].throttled_percent == 0' "$scratch/out" --argjson pid "$hogs"
	expect_match "$(apmu top -i 50ms -n 1)" "^ *$((hogs)) .* apmu-load\$"
}

# Under the least budget a wait is longer than these intervals, and two tasks wait on one CPU.
top_shows_nobody_held_back_for_more_than_all_the_time() {
	hog 1 MMr
	hog 1 MMr
	apmu budget set held --cpus 1 --burst 100ms "$(grep MB: $resctrl/min_schemata)"
	taskset -c 0 apmu top -i 10ms -n 15 --json >"$scratch/out"
	holds 'map((.cpus, .groups, .processes)[].throttled_percent) | max | . > 50 and . <= 100' \
		"$scratch/out" --slurp
}

# run_loop FILE: its report goes there.
run_loop() {
	apmu-load --cpu 3 --period 5000 --accesses 7000 --warm-up 20 --jobs 200 --json LLCr >"$1"
}

top_spares_a_real_time_loop() {
	run_loop "$scratch/alone"
	apmu top --json >"$scratch/out" &
	sleep 0.5
	run_loop "$scratch/beside"
	kill $!
	wait $!
	alone=$(jq .mean_ns "$scratch/alone") beside=$(jq .mean_ns "$scratch/beside")
	echo "alone $alone ns, beside top $beside ns"
	holds 'any(.cpus[3].mem_read_mib_s as $whole | .processes[] |
		   .name == "(real-time CPU 3)" and .pid == null and .mem_read_mib_s == $whole)' \
		"$scratch/out" --slurp
	! timed_or_skip || expect_near "$beside" "$alone" 5
}

occupancy() {
	cat "$resctrl/$1/mon_data/mon_L3_00/llc_occupancy_estimate"
}

# A way has 64 KiB. Two equal streams fill their own ways, and halve those that they share.
occupancy_follows_ways_and_fills() {
	chip_has_way_masks || skip 'this chip has no way masks'
	apmu budget set default L3=f000
	apmu budget set a --cpus 1 L3=003f
	apmu budget set b --cpus 2 L3=0ff0
	hog 1 MMr
	hog 2 MMr
	# On a hog's CPU, the reader would upset the balance.
	# shellcheck disable=SC2046 # two numbers
	set -- $(taskset -c 0 sh -c 'cat "$@" >/dev/null && sleep 0.1 && cat "$@"' sh \
		$resctrl/[ab]/mon_data/*/*estimate)
	# In a shared way, a's fills are spread over 6 ways and b's over 8.
	expect_near "$1" $((65536 * (4 * 14 + 2 * 8) / 14)) 3
	expect_near "$2" $((65536 * (6 * 14 + 2 * 6) / 14)) 3

	apmu budget clear a
	expect_near $(($(occupancy .) + $(occupancy b))) $((16 * 65536)) 1
}

alerts_are_raised_and_cleared_once() {
	apmu budget set g --cpus 1 MB=40
	mkfifo "$scratch/pipe"
	taskset -c 0 apmu watch G --bandwidth 80% --window 50ms --count 2 -- \
		sh -c 'echo "$APMU_STATE $APMU_ALERT" >>"$0"' "$scratch/ran" >"$scratch/pipe" &
	watcher=$!
	{
		hog 1 MMr
		read -r raised
		sleep 0.2
		stop_hogs
		read -r cleared
	} <"$scratch/pipe"
	wait $watcher

	printf '%s\n' "$raised" "$cleared" | tee "$scratch/out"
	holds 'map(.state) == ["raised", "cleared"] and map(.threshold) == [80, 72] and
	       .[0].value > 80 and .[0].value < 110 and .[1].value < 72 and
	       (.[1].groups | map(.name) == ["default", "g"] and .[1].throttle_count > 0) and
	       (map(.groups[1] | .mbm_read_bytes + .mbm_write_bytes) | .[1] - .[0]) >
	       0.2 * 0.9 * 40 * 1048576' "$scratch/out" --slurp
	expect_eq "$(cut -d ' ' -f 1 "$scratch/ran" | xargs)" 'raised cleared'
	expect_eq "$(head -n 1 "$scratch/ran" | cut -d ' ' -f 2- | jq -c .time_ns)" \
		"$(echo "$raised" | jq -c .time_ns)"
}

# A read that hits the LLC takes 40 cycles, and one that misses 81.
latency_and_occupancy_have_thresholds() {
	chip_has_way_masks || skip 'this chip has no way masks'
	hog 1 LLCr
	apmu budget set g --pid "$hogs" L3=f
	expect_eq "$(taskset -c 0 apmu watch g --latency 70 -O 80% -w 20ms -t 100ms)" ''
	stop_hogs
	hog 1 MMr
	apmu budget set g --pid "$hogs"
	taskset -c 0 apmu watch g --latency 280ns --occupancy 80% -w 20ms -t 100ms >"$scratch/out"
	holds 'sort_by(.quantity) | map([.quantity, .state, .threshold]) ==
	       [["latency", "raised", 70], ["occupancy", "raised", 204.8]] and
	       .[0].value < 100 and .[1].value <= 256' "$scratch/out" --slurp
}

# Each job raises an alert and clears it: 20 in 0.4 s, of which the driver keeps 16.
alerts_that_a_slow_command_misses_are_counted() {
	apmu budget set g --cpus 1
	apmu-load -q --cpu 1 --period 40000 --accesses 10000 MMr &
	hogs=$!
	taskset -c 0 apmu watch g -b 10 -w 10ms -n 2 -- sleep 0.5 >"$scratch/out" 2>"$scratch/errors"
	holds '.[0].lost == 0 and .[1].lost >= 4 and .[1].sequence == .[1].lost + 1' \
		"$scratch/out" --slurp
	expect_match "$(cat "$scratch/errors")" '[0-9]+ alerts were lost'
}

a_watch_ends_with_its_group() {
	apmu budget set g --cpus 1
	mkfifo "$scratch/pipe"
	apmu watch g -b 0.0001 -w 10ms >"$scratch/pipe" 2>"$scratch/errors" &
	watcher=$!
	exec 3<"$scratch/pipe"
	hog 1 MMr
	read -r _ <&3
	apmu budget clear g
	! wait $watcher || fail 'it succeeded'
	expect_match "$(cat "$scratch/errors")" "'g' has gone"
}

a_trace_shows_stalls_within_critical_work() {
	# Without ways of its own, each of the loop's 8000 reads can take 40 cycles more.
	longest=3000
	chip_has_way_masks || longest=$((longest + 8000 * 40 / 250))
	hog 1 MMr
	# shellcheck disable=SC2046 # no argument at all without way masks
	apmu budget set 'the "loop"' --cpus 3 --critical 1 $(with_ways L3=ff)
	# shellcheck disable=SC2046
	apmu budget set default --mode yield $(with_ways L3=ff00) \
		"$(grep ACT $resctrl/min_schemata)"
	taskset -c 0 apmu trace -o "$scratch/out" -- \
		apmu-load -q --cpu 3 --period 10000 --accesses 8000 --time 120 LLCr
	timed_or_skip || return 0
	holds '.traceEvents | (map(select(.name == "process_name") | { (.args.name): .pid }) | add) as $track |
	       map(select(.name == "job" and .dur > 1500 and .dur < $longest)) as $jobs |
	       map(select(.name == "stall" and .tid == $hog)) as $stalls |
	       ($track | keys) == ["Critical tasks", "default", "the \"loop\""] and
	       ($jobs | length >= 10 and all(. as $job | $stalls |
		any(.ts > $job.ts - 1000 and .ts < $job.ts + 1000 and .dur > $job.dur / 2))) and
	       ($stalls | all(.pid == $track.default)) and
	       (map(select(.ph == "C" and .pid == $track.default).args.read) | max > 30)' \
		"$scratch/out" --argjson hog "$hogs" --argjson longest $longest
}

a_trace_has_each_job_and_later_groups_and_keeps_its_interval() {
	apmu budget set loop --cpus 3 --critical 1
	apmu trace -i 1ms -o "$scratch/out" -- sh -c 'echo later >$0/new_group
		apmu-load -q --cpu 3 --period 5000 --accesses 3500 --jobs 20 LLCr' $resctrl
	holds '.traceEvents |
	       (map(select(.name == "process_name") | { (.args.name): .pid }) | add) as $track |
	       map(select(.name == "thread_name" and .args.name == "apmu-load").tid) as $loop |
	       (map(select(.name == "job" and .tid == $loop[0] and .dur < 5000)) | length >= 18) and
	       any(.name == "DRAM, MiB/s" and .pid == $track.later) and
	       (map(select(.name == "CPU 3: DRAM, MiB/s" and .pid == $track.loop).ts) |
		length > 100 and ((.[-1] - .[0]) / (length - 1) - 1000 | fabs) < 10)' "$scratch/out"
}

run_tests mistakes_are_named every_event_is_described_and_its_lines_work \
	top_gives_processes_the_shares_that_perf_does top_shows_who_is_held_back \
	top_shows_nobody_held_back_for_more_than_all_the_time top_spares_a_real_time_loop \
	occupancy_follows_ways_and_fills alerts_are_raised_and_cleared_once \
	latency_and_occupancy_have_thresholds a_watch_ends_with_its_group \
	alerts_that_a_slow_command_misses_are_counted a_trace_shows_stalls_within_critical_work \
	a_trace_has_each_job_and_later_groups_and_keeps_its_interval
