#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# apmu budget and calibrate, and budgets in apmu top.
# shellcheck shell=dash disable=SC2154,SC2016 # tap.sh sets $scratch and $output, and jq has its own $names

. ./cli.sh

# As they were released. Never change them: users have such files.
version_1=budgets-v1.json
version_2=budgets-v2.json
if ! chip_has_way_masks; then
	for file in $version_1 $version_2; do
		sed '/"MBW"/s/,$//; s/^ *"L3".*//' "$file" >"/tmp/$file"
	done
	version_1=/tmp/$version_1 version_2=/tmp/$version_2
fi

setup() {
	apmu budget save "$scratch/start"
}

teardown() {
	stop_hogs
	apmu budget restore "$scratch/start"
}

on_each_cpu() {
	echo "apmu/$1,source=0/,apmu/$1,source=1/,apmu/$1,source=2/,apmu/$1,source=3/"
}

# expect_default_group_lacks MASK: it has all other CPUs.
expect_default_group_lacks() {
	expect_eq $((0x$(contents cpus))) $(((2 << last_cpu) - 1 - $1))
}

expect_unchanged() {
	apmu budget save | cmp - "$scratch/before"
}

# expect_saved_as OLD-FILE FILTER: the set-up is that of a file of version 1 or 2, after FILTER.
# Later settings have their defaults, and the default burst of 2000 us is automatic.
expect_saved_as() {
	apmu budget save >"$scratch/saved"
	holds '[., ($old[0] | '"$2"' | .version = 3 |
		    .groups[] += { critical: 0, enforcer: "interrupt", hush: 0, lead_us: 0,
				   job_limit_us: 30000, slack_us: 0, deadline_us: 0 } |
		    .calibration += { llc_hit_cycles: 40.5, llc_miss_cycles: 47.8 } |
		    (.groups[].burst_us | select(. == 2000)) = "auto")] |
	       map(.groups |= sort) | .[0] == .[1]' "$scratch/saved" --slurpfile old "$1"
}

expect_version_1() {
	expect_saved_as $version_1 '.protect = [] | .groups[].cache_mode = "shareable"'
}

one_line_sets_a_budget() {
	# shellcheck disable=SC2046 # no argument at all without way masks
	apmu budget set bulk --cpus 1,2-3 --mode Reclaim --burst 1.5ms act=25% ' MB:0 = 40.5' \
		$(with_ways l3=0xF0)
	expect_eq "$(contents bulk/cpus_list bulk/budget_mode bulk/burst_us bulk/schemata)" \
		"1-3 reclaim 1500 ACT:0=25 MB:0=40.5 MBR:0=max MBW:0=max$(with_ways ' L3:0=f0')"
	expect_match "$(apmu budget)" \
		"^bulk +1-3 +25 +40.5 +max +max +($(with_ways f0)|-) +reclaim +1500 "
	refused 1 "driver's own" unload regulator

	apmu budget set BULK MB=max
	apmu budget show bulk --json >"$scratch/out"
	! timed_or_skip || holds '.enforcement == "enforced"' "$scratch/out"
	holds '(.groups | length) == 1 and
	       .groups[0].limits == {ACT: 25, MB: "max", MBR: "max", MBW: "max"} + $ways' \
		"$scratch/out" --argjson ways "{$(with_ways '"L3": "f0"')}"

	apmu budget clear bulk
	expect_eq "$(contents cpus_list info/enforcement)" "0-$last_cpu idle"
}

clearing_all_leaves_only_the_calibration() {
	apmu budget restore $version_1
	apmu budget clear --all
	expect_eq "$(contents cpus_list schemata info/ACT/sustainable_rate)" \
		"0-$last_cpu ACT:0=max MB:0=max MBR:0=max MBW:0=max$(with_ways ' L3:0=ffff') 30.5"
	expect_match "$(apmu info)" '32 of 32 free'
}

a_refused_change_changes_nothing() {
	apmu budget set bulk --cpus 2-3 ACT=25
	apmu budget save "$scratch/before"
	refused 1 'for a percentage use ACT' budget set bulk --mode reclaim MB=10%
	refused 1 'no such CPU' budget set bulk --cpus 3-9 ACT=50
	refused 1 'no such CPU' budget set other --cpus $((last_cpu + 1)) ACT=50
	refused 1 "Unknown resource 'FOO'" budget set other --cpus 3 foo=1
	refused 1 "cannot have '/'" budget set ../resctrl --cpus 3
	refused 1 'info' budget set info --cpus 3
	refused 2 'with --cpus' budget set bluk ACT=50
	refused 2 'ACT is given twice' budget set bulk ACT=1 act:0=2
	refused 1 'no process 99999' budget set bulk --pid 99999 ACT=50
	refused 2 'names no process' budget set bulk --pid ''
	refused 1 "no group 'bluk'" budget run bluk -- true
	refused 2 "command after '--'" budget run bulk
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

# Its global limit takes four counters for each CPU, and the set-up before it keeps its own.
need_room_to_replace() {
	need_counters $((4 * (last_cpu + 1) + 1))
}

version_1_is_restored_and_saved_again() {
	need_room_to_replace
	apmu budget set old --cpus 0-1 MBR=200
	apmu budget restore $version_1
	expect_eq "$(contents info/period_cycles info/global_limit)" \
		'4000 ACT:0=60 MB:0=250.5 MBR:0=max MBW:0=max'
	expect_eq "$(contents info/ACT/weight_llc_write info/ACT/weight_mem_read \
			      info/ACT/weight_mem_write info/ACT/sustainable_rate)" '0.125 0.5 0.25 30.5'
	expect_eq "$(contents bulk/cpus_list bulk/budget_mode bulk/burst_is_set bulk/schemata)" \
		"2-3 reclaim 0 ACT:0=25 MB:0=max MBR:0=max MBW:0=40.5$(with_ways ' L3:0=70')"
	expect_eq "$(contents video/cpus_list)" 1
	expect_default_group_lacks 0xe
	[ ! -e $resctrl/old ]
	expect_version_1
}

version_2_is_restored_whole() {
	apmu budget restore $version_2
	expect_saved_as $version_2 .
}

version_3_is_restored_whole() {
	chip_has_way_masks || skip "this chip has no way masks"
	apmu budget restore budgets-v3.json
	expect_eq "$(contents loop/deadline_us info/llc_hit_cycles info/llc_miss_cycles)" '3000 40.25 48'
	apmu budget save >"$scratch/saved"
	holds 'contains($old[0] | del(.version))' "$scratch/saved" --slurpfile old budgets-v3.json
	apmu budget unshield loop
	expect_eq "$(contents hush budget_mode bulk/hush bulk/cpus_list bulk/burst_is_set)" \
		'0 strict 0 2-3 1'
}

a_file_from_another_editor_gives_the_same() {
	respell='s/"ACT"/"act"/; s/250\.5/2.505E+02/; s/4000/"4000"/; s/$/\r/
		s|"2-3"|"2,3," /* "x": 1, */|; s/"cpus": "1"/"cpus": 1/; s/"f"/"f",/'
	{ printf '\357\273\277// At boot\r\n' && sed "$respell" $version_1; } | apmu budget restore -
	expect_version_1
}

limits_that_a_file_leaves_out_are_lifted() {
	need_room_to_replace
	apmu budget restore $version_1
	echo '{"format": "apmu-budgets", "version": 1,
	       "groups": [{"name": "bulk", "cpus": "3", "limits": {"MB": 50}}]}' |
		apmu budget restore -
	expect_default_group_lacks 0x8
	expect_eq "$(contents bulk/schemata)" \
		"ACT:0=max MB:0=50 MBR:0=max MBW:0=max$(with_ways ' L3:0=ffff')"
	expect_match "$(contents schemata)" "MBW:0=max$(with_ways ' L3:0=ffff')$"
}

# damaged REGEX SED-SCRIPT
damaged() {
	sed "$2" $version_1 >"$scratch/file"
	refused 1 "$1" budget restore "$scratch/file"
}

a_bad_file_changes_nothing() {
	apmu budget set old --cpus 3 MBR=200
	apmu budget save "$scratch/before"
	damaged 'line 3[01]: not valid JSON' '31,$d'
	damaged 'line 58: .*end of file expected' '$s/$/{}/'
	damaged 'version is 4' 's/"version": 1/"version": 4/'
	damaged 'line 20: .*double quotes' "s/\"name\"/'name'/"
	damaged 'line 32: .*NUL' 's/bulk/bulk\\u0000y/'
	damaged 'line 37: duplicate .*"ACT"' 's/"ACT": 25/"ACT": 25, "ACT": "max"/'
	damaged 'line 43: duplicate .*"name"' '42s/$/,/; 43,44d'
	damaged '"ACT" is given twice' 's/"ACT": 25/"ACT": 25, "act": "max"/'
	damaged 'not a file from' '/"format"/d'
	damaged '"burst" is not a setting' 's/burst_us/burst/'
	damaged '"L3" must be a string' 's/"ACT": 25/"L3": 70/; /"70"/d'
	damaged 'two groups called bulk' 's/video/bulk/'
	damaged 'CPU 2 is in two groups' 's/"cpus": "1"/"cpus": "1-2"/'
	damaged 'video/cpus_list: .*no such CPU' 's/"cpus": "1"/"cpus": "9"/'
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

processes_are_moved_and_commands_are_run_in_a_group() {
	sleep 100 &
	apmu budget set job --pid $! MB=90
	expect_eq "$(contents job/tasks)" $!
	expect_match "$(apmu budget show job)" '^job +- +max +90 .* 1 +0$'
	kill $!
	wait $! || true

	apmu budget run job -- sh -c 'grep -qx $$ $0/job/tasks' $resctrl
	refused 7 '' budget run other MBW=80 -- sh -c 'exit 7'
	expect_match "$(contents other/schemata)" 'MBW:0=80'
	refused 127 'cannot run nonesuch' budget run job -- nonesuch
}

a_group_called_Default_is_not_the_default_group() {
	apmu budget set default MB=900
	refused 2 "no group 'Default' yet" budget set Default MB=max
	apmu budget set Default --cpus 3 MB=90
	apmu budget save | apmu budget restore -
	expect_match "$(contents schemata Default/schemata)" 'MB:0=900 .* MB:0=90 '
	apmu budget clear Default
	refused 1 "no group 'Default'" budget clear Default
	expect_match "$(contents schemata)" 'MB:0=900 '
}

any_name_is_saved_and_shown_safely() {
	local name

	for name in 'a "b" \c' "$(printf 'caf\303\240')" "$(printf '\033[2J\377')"; do
		apmu budget set "$name" --cpus 3
		apmu budget save "$scratch/saved"
		apmu budget show >>"$scratch/shown"
		apmu budget clear "$name"
		apmu budget restore "$scratch/saved"
		expect_eq "$(cat "$resctrl/$name/cpus_list")" 3
	done
	expect_match "$(cat "$scratch/shown")" '^\\x1b\[2J\\xff +3 '
}

a_budget_beneath_the_floor_is_refused_but_restored_at_the_floor() {
	local floor

	echo '{"format": "apmu-budgets", "version": 1,
	       "groups": [{"name": "bulk", "cpus": "1-3", "limits": {"ACT": 0.5}}]}' >"$scratch/file"
	output=$(apmu budget restore "$scratch/file" 2>&1)
	floor=$(sed -n 's/ACT:0=//p' $resctrl/bulk/min_schemata)
	expect_match "$output" "bulk: ACT=0.5 cannot hold .* it is $floor,"
	expect_match "$(contents bulk/schemata)" "^ACT:0=$floor "
	refused 1 "$floor" budget set bulk ACT=0.5
}

# The set-ups have no group in common, and each is killed a little later than the last.
a_killed_restore_leaves_one_set_up_or_the_other() {
	local delay outcomes=

	need_room_to_replace
	apmu budget restore $version_1
	cat $resctrl/info/setup >"$scratch/new"
	apmu budget clear --all
	apmu budget set old --cpus 1-3 MB=90
	cat $resctrl/info/setup >"$scratch/old"
	for delay in 0 10 20 30 40 50 60 80 100 150 200 400 3000; do
		apmu budget restore $version_1 &
		usleep $((delay * 1000))
		kill -9 $! 2>/dev/null || true
		wait $! || true
		if cmp -s $resctrl/info/setup "$scratch/old"; then
			outcomes="$outcomes old"
		else
			expect_eq "$(sort $resctrl/info/setup)" "$(sort "$scratch/new")"
			outcomes="$outcomes new"
			break
		fi
	done 2>/dev/null
	expect_match "$outcomes" 'old new$'
}

a_running_protect_is_shown_saved_and_restored() {
	apmu load protect target=120 --throttle 0-2 --period 3000 --detach \
		-e llc_read_responses/source=3/,llc_read_latency/source=3/
	expect_match "$(as_nobody budget show)" '^Regulator: no budget, but .* stall CPUs 0-2$'
	apmu budget save "$scratch/before"
	holds '.protect | length == 1 and (.[0] | .throttle == "0-2" and .period_cycles == 3000 and
	       .params.target == 120 and (.events | length) == 2)' "$scratch/before"

	sed 's/"target": 120/"target": 99/; s/"period_cycles": 2000/"period_cycles": 1/' \
		"$scratch/before" >"$scratch/file"
	refused 1 'out of range' budget restore "$scratch/file"
	apmu budget restore "$scratch/before"
	expect_unchanged

	apmu budget restore "$scratch/start"
	expect_match "$(apmu budget show)" '^Regulator: idle$'
	apmu budget restore "$scratch/before"
	expect_unchanged
}

top_shows_a_budget_at_work() {
	hog 2 LLCr
	apmu budget set bulk --cpus 2 --burst 200us ACT=30
	taskset -c 0 apmu top -i 200ms -n 1 --json >"$scratch/out"
	holds '.enforcement == "enforced" and .groups[0].stalls_per_s == 0 and
	       .groups[1].limits.ACT == 30' "$scratch/out"
	# Alone, at 43 cycles a read, the load has 68% of 34.4 tokens in 1000 cycles.
	! timed_or_skip ||
		holds '.groups[1] | .stalls_per_s > 0 and (.act_percent - 30 | fabs < 2) and
		       (.throttled_percent - 100 * (1 - 30 / 68) | fabs < 10)' "$scratch/out"
	apmu top -i 20ms -n 1 | tee "$scratch/out"
	expect_match "$(cat "$scratch/out")" '^bulk +2 +0 .* strict +ACT=30$'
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

# The budgets take 17 counters, and these share none of them.
four_budgets_hist_capture_and_perf_fit_together() {
	need_counters $((4 * (last_cpu + 1) + 1))
	for cpu in 1 2 3; do
		apmu budget set "cpu$cpu" --cpus $cpu ACT=90
	done
	apmu budget set default ACT=90
	perf stat -x ';' -o "$scratch/perf" -e "$(on_each_cpu mem_read_bytes)" -- \
		apmu capture -e "$(on_each_cpu llc_read_latency)" -P 1ms -D -o /dev/null -- \
		apmu hist -e llc_read/source=2/ -o /dev/null -- \
		apmu info >"$scratch/out"
	expect_match "$(cat "$scratch/out")" '^Policies: +3 of'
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
	holds '.calibration as $c | (.alone | length) == 4 and all(.alone[];
		($c.llc_hit_cycles + .miss_ratio * $c.llc_miss_cycles) / .latency_cycles - 1 |
		fabs < 0.1)' "$scratch/out"
	# On revision a, four CPUs each hit the LLC once in 116 cycles. The model is within 20%.
	! timed_or_skip || chip_overlaps_reads ||
		holds '4000 / .calibration.sustainable_rate / 116 - 1 | fabs < 0.2' "$scratch/out"
}

run_tests one_line_sets_a_budget clearing_all_leaves_only_the_calibration \
	a_refused_change_changes_nothing version_1_is_restored_and_saved_again \
	version_2_is_restored_whole version_3_is_restored_whole \
	a_file_from_another_editor_gives_the_same limits_that_a_file_leaves_out_are_lifted \
	a_bad_file_changes_nothing a_full_set_of_groups_replaces_another \
	processes_are_moved_and_commands_are_run_in_a_group \
	a_group_called_Default_is_not_the_default_group any_name_is_saved_and_shown_safely \
	a_budget_beneath_the_floor_is_refused_but_restored_at_the_floor \
	a_killed_restore_leaves_one_set_up_or_the_other \
	a_running_protect_is_shown_saved_and_restored \
	top_shows_a_budget_at_work a_budget_can_be_set_while_top_runs \
	four_budgets_hist_capture_and_perf_fit_together \
	a_dry_run_of_calibration_changes_nothing calibration_makes_the_stressors_equally_active
