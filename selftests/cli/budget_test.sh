#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# apmu budget and calibrate, and budgets in apmu top.
# shellcheck disable=SC2154,SC2016 # tap.sh sets $scratch and $output, and jq has its own $names

. ./cli.sh

resctrl=/sys/class/apmu/apmu0/resctrl
# As it was first released. Never change it: users have such files.
version_1=budgets-v1.json

setup() {
	apmu budget save "$scratch/start"
}

teardown() {
	stop_hogs
	apmu budget restore "$scratch/start"
}

# contents FILE...: those files below resctrl/, on one line.
contents() {
	(cd $resctrl && cat "$@" | xargs)
}

on_each_cpu() {
	echo "apmu/$1,source=0/,apmu/$1,source=1/,apmu/$1,source=2/,apmu/$1,source=3/"
}

expect_unchanged() {
	apmu budget save | cmp - "$scratch/before"
}

one_line_sets_a_budget() {
	apmu budget set bulk --cpus 1,2-3 --mode Reclaim --burst 1.5ms act=25% ' MB:0 = 40.5' l3=0xF0
	expect_eq "$(contents bulk/cpus_list bulk/budget_mode bulk/burst_us bulk/schemata)" \
		'1-3 reclaim 1500 ACT:0=25 MB:0=40.5 MBR:0=max MBW:0=max L3:0=f0'
	expect_match "$(apmu budget)" '^bulk +1-3 +25 +40.5 +max +max +f0 +reclaim +1500 '
	refused 1 "driver's own" unload regulator

	apmu budget set BULK MB=max
	apmu budget show bulk --json >"$scratch/out"
	holds '.enforcement == "enforced" and (.groups | length) == 1 and
	       .groups[0].limits == {ACT: 25, MB: "max", MBR: "max", MBW: "max", L3: "f0"}' \
		"$scratch/out"

	apmu budget clear bulk
	expect_eq "$(contents cpus_list info/enforcement)" '0-3 idle'
}

clearing_all_leaves_only_the_calibration() {
	apmu budget restore $version_1
	apmu budget clear --all
	expect_eq "$(contents cpus_list schemata info/ACT/sustainable_rate)" \
		'0-3 ACT:0=max MB:0=max MBR:0=max MBW:0=max L3:0=ffff 30.5'
	expect_match "$(apmu info)" '32 of 32 free'
}

a_refused_change_changes_nothing() {
	apmu budget set bulk --cpus 2-3 ACT=25
	apmu budget save "$scratch/before"
	refused 1 'for a percentage use ACT' budget set bulk --mode reclaim MB=10%
	refused 1 'no such CPU' budget set bulk --cpus 3-9 ACT=50
	refused 1 'no such CPU' budget set other --cpus 7 ACT=50
	refused 1 "Unknown resource 'FOO'" budget set other --cpus 3 foo=1
	refused 1 'cannot start with' budget set ../resctrl --cpus 3
	refused 1 'info' budget set info --cpus 3
	refused 2 'with --cpus' budget set bluk ACT=50
	refused 2 'ACT is given twice' budget set bulk ACT=1 act=2
	refused 2 'name a group first' budget set ACT=50
	refused 2 'nothing to set' budget set bulk
	refused 2 'or give --all' budget clear
	refused 1 "no group 'other'" budget clear other
	refused 1 'cannot write /nonesuch/x' budget save /nonesuch/x
	refused 1 'budgets are set' calibrate
	expect_failure as_nobody budget set bulk ACT=50
	expect_match "$output" 'only root'
	expect_unchanged
}

version_1_is_restored_and_saved_again() {
	apmu budget set old --cpus 0-1 MBR=200
	apmu budget restore $version_1
	expect_eq "$(contents info/period_cycles info/global_limit)" \
		'4000 ACT:0=60 MB:0=250.5 MBR:0=max MBW:0=max'
	expect_eq "$(contents info/ACT/weight_llc_write info/ACT/weight_mem_read \
			      info/ACT/weight_mem_write info/ACT/sustainable_rate)" '0.125 0.5 0.25 30.5'
	expect_eq "$(contents bulk/cpus_list bulk/budget_mode bulk/burst_us bulk/schemata)" \
		'2-3 reclaim 2000 ACT:0=25 MB:0=max MBR:0=max MBW:0=40.5 L3:0=70'
	expect_eq "$(contents cpus_list video/cpus_list)" '0 1'
	[ ! -e $resctrl/old ]
	apmu budget save | cmp - $version_1
}

a_file_from_another_editor_gives_the_same() {
	respell='s/"ACT"/"act"/; s/250\.5/2.505E+02/; s/4000/"4000"/; s/$/\r/'
	{ printf '\357\273\277// At boot\r\n' && sed "$respell" $version_1; } | apmu budget restore -
	apmu budget save | cmp - $version_1
}

limits_that_a_file_leaves_out_are_lifted() {
	apmu budget restore $version_1
	echo '{"format": "apmu-budgets", "version": 1,
	       "groups": [{"name": "bulk", "cpus": "3", "limits": {"MB": 50}}]}' |
		apmu budget restore -
	expect_eq "$(contents cpus_list bulk/schemata)" \
		'0-2 ACT:0=max MB:0=50 MBR:0=max MBW:0=max L3:0=ffff'
	expect_match "$(contents schemata)" 'L3:0=ffff'
}

# damaged REGEX SED-SCRIPT
damaged() {
	sed "$2" $version_1 >"$scratch/file"
	refused 1 "$1" budget restore "$scratch/file"
}

a_bad_file_changes_nothing() {
	apmu budget set old --cpus 3 MBR=200
	apmu budget save "$scratch/before"
	damaged 'line 31: not valid JSON' '31,$d'
	damaged 'more after' '$s/$/{}/'
	damaged 'version is 2' 's/"version": 1/"version": 2/'
	damaged 'not a file from' '/"format"/d'
	damaged '"burst" is not a setting' 's/burst_us/burst/'
	damaged '"L3" must be a string' 's/"70"/70/'
	damaged 'two groups called bulk' 's/video/bulk/'
	damaged 'CPU 2 is in two groups' 's/"cpus": "1"/"cpus": "1-2"/'
	# Only the driver can refuse this, after most of the file has been applied.
	damaged 'video: .*no such CPU' 's/"cpus": "1"/"cpus": "9"/'
	refused 1 'at most 65536 bytes' budget restore /dev/zero
	refused 1 'not valid JSON' budget restore /dev/null
	refused 1 'No such file' budget restore /nonesuch
	expect_unchanged
}

a_full_set_of_groups_replaces_another() {
	for prefix in a b; do
		seq "$(contents info/max_groups)" |
			jq --slurp --arg prefix $prefix '{format: "apmu-budgets", version: 1,
				groups: map({name: "\($prefix)\(.)", cpus: ""})}' | apmu budget restore -
	done
	[ -d $resctrl/b1 ] && [ ! -d $resctrl/a1 ]
}

top_shows_a_budget_at_work() {
	hog 2 LLCr
	apmu budget set bulk --cpus 2 --burst 200us ACT=30
	taskset -c 0 apmu top -i 200ms -n 1 --json >"$scratch/out"
	holds '.enforcement == "enforced" and .groups[0].stalls_per_s == 0 and
	       (.groups[1] | .limits.ACT == 30 and .stalls_per_s > 0)' "$scratch/out"
	# Alone, at 43 cycles a read, the load has 68% of 34.4 tokens in 1000 cycles.
	! timing_is_checked ||
		holds '.groups[1] | (.act_percent - 30 | fabs < 2) and
		       (.throttled_percent - 100 * (1 - 30 / 68) | fabs < 10)' "$scratch/out"
	apmu top -i 20ms -n 1 | tee "$scratch/out"
	expect_match "$(cat "$scratch/out")" '^bulk +2 .* strict +ACT=30$'
}

a_budget_can_be_set_while_top_runs() {
	mkfifo "$scratch/pipe"
	apmu top -i 20ms --json >"$scratch/pipe" &
	{
		read -r _
		apmu budget set bulk --cpus 3 ACT=50
		grep -q '"name":"bulk"'
	} <"$scratch/pipe"
	wait $! || true
}

# No event is shared, so this takes all 32 counters.
four_budgets_hist_capture_and_perf_fit_together() {
	for cpu in 1 2 3; do
		apmu budget set "cpu$cpu" --cpus $cpu ACT=90
	done
	apmu budget set default ACT=90
	perf stat -x ';' -o "$scratch/perf" -e "$(on_each_cpu mem_read_bytes)" -- \
		apmu capture -e "$(on_each_cpu llc_read_latency)" -P 1ms -D -o /dev/null -- \
		apmu hist -e llc_read/source=2/ -o /dev/null -- \
		apmu info >"$scratch/out"
	expect_match "$(cat "$scratch/out")" '^Policies: +3 of'
	expect_match "$(cat "$scratch/out")" '^Counters: +0 of 32 free'
	expect_eq "$(grep -c ';100\.00;' "$scratch/perf")" 4
}

a_dry_run_of_calibration_changes_nothing() {
	apmu calibrate --time 1ms --dry-run >"$scratch/out"
	expect_match "$(cat "$scratch/out")" '^sustainable_rate +[0-9.]+  \(was 34.4\)'
	apmu budget save | cmp - "$scratch/start"
}

calibration_makes_the_stressors_equally_active() {
	apmu calibrate --time 10ms --json >"$scratch/out"
	cat "$scratch/out"
	holds '.calibration as $c | .applied and (.stressors | length) == 4 and all(.stressors[];
		(.llc_read * $c.weight_llc_read + .llc_write * $c.weight_llc_write +
		 .mem_read * $c.weight_mem_read + .mem_write * $c.weight_mem_write) /
		$c.sustainable_rate - 1 | fabs < 0.03)' "$scratch/out"
	apmu budget save >"$scratch/saved"
	holds '.calibration == $out[0].calibration' "$scratch/saved" --slurpfile out "$scratch/out"
	# On the chip four CPUs each hit the LLC once in 116 cycles. The model is within 20%.
	! timing_is_checked ||
		holds '4000 / .calibration.sustainable_rate / 116 - 1 | fabs < 0.2' "$scratch/out"
}

run_tests one_line_sets_a_budget clearing_all_leaves_only_the_calibration \
	a_refused_change_changes_nothing version_1_is_restored_and_saved_again \
	a_file_from_another_editor_gives_the_same limits_that_a_file_leaves_out_are_lifted \
	a_bad_file_changes_nothing a_full_set_of_groups_replaces_another \
	top_shows_a_budget_at_work a_budget_can_be_set_while_top_runs \
	four_budgets_hist_capture_and_perf_fit_together \
	a_dry_run_of_calibration_changes_nothing calibration_makes_the_stressors_equally_active
