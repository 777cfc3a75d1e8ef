#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317 # run_tests calls the functions
# Debian's perf, unmodified.

. ../lib/tap.sh

lines=200000
misses=apmu/mem_read,source=2/
percent=2
timing_is_checked || percent=50

# count FILE EVENT: from the output of perf stat -x';'.
count() {
	awk -F';' -v event="$2" '$3 == event { print $1 }' "$scratch/$1"
}

# stat_walk FILE OPTION...: counts a walk on CPU 2, without its set-up.
stat_walk() {
	local file=$scratch/$1 fifos=$scratch/$1.control,$scratch/$1.ack

	shift
	mkfifo "${fifos%,*}" "${fifos#*,}"
	taskset 8 perf stat -x';' -o "$file" -D -1 --control "fifo:$fifos" "$@" \
		apmu-load -q -c 2 -n $lines --control "$fifos" MMr 2>/dev/null
	grep apmu "$file"
}

the_count_is_the_same_with_and_without_a() {
	stat_walk plain -e $misses -e apmu/mem_read_bytes,source=2/ -e apmu/mem_read,source=0/
	stat_walk all -a -e $misses
	expect_near "$(count plain $misses)" $lines $percent
	expect_near "$(count all $misses)" $lines $percent
	expect_near "$(count plain apmu/mem_read_bytes,source=2/)" $((64 * lines)) $percent
	expect_between "$(count plain apmu/mem_read,source=0/)" 0 $((lines * percent / 100))
}

# The outer one also sees CPU 2 idle while the inner one starts, so the walk is longer.
two_perf_processes_agree() {
	local lines=$((4 * lines))

	taskset 8 perf stat -x';' -o "$scratch/outer" -e $misses \
		perf stat -x';' -o "$scratch/inner" -C 1 -e $misses apmu-load -q -c 2 -n $lines MMr
	grep apmu "$scratch/outer" "$scratch/inner"
	expect_between "$(count inner $misses)" $lines $((2 * lines))
	expect_near "$(count outer $misses)" "$(count inner $misses)" $((percent / 2))
}

what_cannot_be_counted_is_not_shown_as_a_number() {
	perf stat -x';' -o "$scratch/out" -a -e "apmu/mem_read,source=$(nproc)/" -e ${misses}u \
		-e apmu/mem_read_total,source=1/ -e apmu/llc_read,source=1,port=6/ \
		-e apmu_cpu/mem_read/k -e apmu/mem_read_total/ true
	expect_eq "$(grep -c '^<not supported>;.*apmu' "$scratch/out")" 5
	expect_match "$(count out apmu/mem_read_total/)" '^[1-9][0-9]*$'
}

a_task_is_counted_wherever_it_runs() {
	stat_walk task -e apmu_cpu/mem_read/ -e apmu_cpu/load/
	expect_near "$(count task apmu_cpu/mem_read/)" $lines $percent
	# The ticks of a debug kernel make more loads than the walk.
	local most=2
	timing_is_checked || most=4
	expect_between "$(count task apmu_cpu/load/)" $lines $((most * lines))
}

a_cgroup_gets_its_own_misses() {
	local groups=$scratch/cgroup busy idle

	# Version 2 does not enable perf_event where it is the only controller, as it is here.
	mkdir "$groups"
	mount -t cgroup -o perf_event none "$groups"
	mkdir "$groups/busy" "$groups/idle"
	# shellcheck disable=SC2016 # for the inner shell
	perf stat -x';' -o "$scratch/out" -a -e apmu_cpu/mem_read/ --for-each-cgroup busy,idle \
		sh -c 'echo $$ >$1/busy/cgroup.procs; exec apmu-load -q -n $2 MMr' sh "$groups" $lines
	rmdir "$groups/busy" "$groups/idle"
	umount "$groups"
	grep apmu "$scratch/out"
	busy=$(awk -F';' '$4 == "busy" { print $1 }' "$scratch/out")
	idle=$(awk -F';' '$4 == "idle" { print $1 }' "$scratch/out")
	# Setting the walk up touches its 32768 lines two or three times.
	expect_between "$busy" $((lines + 32768)) $((lines + 4 * 32768))
	expect_match "$idle" '^(0|<not counted>)$'
}

detailed_statistics_have_the_caches() {
	perf stat -d -x';' -o "$scratch/out" apmu-load -q -n $lines MMr
	cat "$scratch/out"
	# Setting the walk up touches its 32768 lines two or three times.
	expect_between "$(count out LLC-load-misses)" $lines $((lines + 4 * 32768))
	for event in LLC-loads L1-dcache-load-misses; do
		expect_between "$(count out $event)" $lines $((20 * lines))
	done
	expect_between "$(count out L1-dcache-loads)" "$(count out L1-dcache-load-misses)" \
		$(($(count out instructions) / 2))
}

# perf 6.12 crashes, with status 139, if it gets as far as printing the event.
a_thread_is_refused_before_perf_can_crash() {
	local status=0

	perf stat --per-thread -p $$ -e $misses true || status=$?
	expect_eq $status 255
}

record_ends_with_samples_if_given_no_event() {
	cd "$scratch"
	perf record -q -B -N -o time apmu-load -q -n $lines MMr
	expect_eq "$(perf evlist -i time | grep -v dummy)" cpu-clock
	expect_between "$(perf script -i time -F ip | wc -l)" 100 1000000
	perf record -qBN -o time -ge apmu_cpu/mem_read/ true
	expect_eq "$(perf evlist -i time | grep -v dummy)" apmu_cpu/mem_read/
	perf record -qBN -o time echo -e
}

record_ends_if_asked_for_addresses() {
	expect_failure perf record -d -o "$scratch/data" -e apmu_cpu/mem_read/ true
}

# tenths FUNCTION: its share of the report, in tenths of a percent.
tenths() {
	awk -v name="$1" '$3 == name { printf "%d", 10 * $1 }' "$scratch/report"
}

# record_two_functions OPTION...: leaves the shares of the two functions in the report.
record_two_functions() {
	perf record -q -B --no-bpf-event -o "$scratch/data" -e apmu_cpu/mem_read/ "$@" ./two-functions
	perf report -q -i "$scratch/data" --stdio --no-children -g none -s symbol >"$scratch/report"
	head -n 5 "$scratch/report"
	expect_between "$(tenths nine_tenths)" 870 930
	expect_between "$(tenths one_tenth)" 70 130
}

report_shows_who_misses_at_the_default_frequency() {
	record_two_functions
}

report_shows_who_misses_with_call_chains() {
	record_two_functions -c 2000 -g
	perf script -i "$scratch/data" -F ip,sym >"$scratch/chains"
	expect_match "$(grep -m1 -A1 nine_tenths "$scratch/chains" | xargs)" 'nine_tenths .* main$'
}

run_tests the_count_is_the_same_with_and_without_a two_perf_processes_agree \
	what_cannot_be_counted_is_not_shown_as_a_number a_task_is_counted_wherever_it_runs \
	a_cgroup_gets_its_own_misses report_shows_who_misses_at_the_default_frequency \
	report_shows_who_misses_with_call_chains detailed_statistics_have_the_caches \
	a_thread_is_refused_before_perf_can_crash record_ends_with_samples_if_given_no_event \
	record_ends_if_asked_for_addresses
