#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# What apmu budget shield changes, and that unshield and clear undo it.
# shellcheck shell=dash disable=SC2154,SC2016 # tap.sh sets $scratch and $output, and jq has its own $names

. ./cli.sh

teardown() {
	[ -z "${sleeper:-}" ] || kill "$sleeper"
	apmu budget clear --all
}

need_ways() {
	chip_has_way_masks || skip "this chip has no way masks"
}

# ways GROUP...: their masks, on one line.
ways() {
	local group

	for group; do
		sed -n 's/^L3:0=//p' "$resctrl/$group/schemata"
	done | xargs
}

remember() {
	sort $resctrl/info/setup >"$scratch/remembered"
}

expect_as_remembered() {
	sort $resctrl/info/setup | diff "$scratch/remembered" -
}

# start_sleeper THREADS: a process with that many threads beside its first.
start_sleeper() {
	cyclictest --quiet --threads "$1" --interval 60000000 --distance 0 >/dev/null 2>&1 &
	sleeper=$!
	set -- $(($1 + 1))
	until grep -q "^Threads:.$1\$" /proc/$sleeper/status; do
		usleep 50000
	done
}

every_other_group_is_hushed_and_keeps_its_budget() {
	apmu budget set service --cpus 1-3 --mode reclaim MB=400
	remember
	apmu budget shield loop --cpus 3 --lead 0.5ms --job-limit ' 8 ms'
	expect_eq "$(contents loop/critical loop/hush loop/lead_us loop/job_limit_us)" '1 0 500 8000'
	expect_match "$(contents hush budget_mode schemata)" '^1 yield ACT:0=50 MB:0=max'
	expect_match "$(contents service/hush service/cpus_list service/budget_mode service/schemata)" \
		'^1 1-2 reclaim ACT:0=max MB:0=400 '
	expect_eq "$(ways loop . service)" "$(with_ways 'ff ff00 ff00')"
	expect_match "$(apmu budget show | xargs)" \
		'Critical: loop, lead 500 us, job limit 8000 us Hushed: default, service Regulator'

	apmu budget unshield ' Loop'
	expect_as_remembered
}

slack_and_deadline_are_saved_and_undone() {
	[ "$last_cpu" -lt 4 ] || skip "this chip has too few counters for slack"
	apmu budget set loop --cpus 3
	remember
	apmu budget shield loop --slack ' 0.6 MS' --deadline 3ms
	expect_match "$(apmu budget show)" '^Critical: loop, deadline 3000 us, slack 600 us, lead auto'
	apmu budget save "$scratch/saved"
	apmu budget set loop --slack None --deadline 0ms
	expect_eq "$(contents loop/slack_us loop/deadline_us)" '0 0'
	apmu budget restore "$scratch/saved"
	expect_eq "$(contents loop/slack_us loop/deadline_us)" '600 3000'
	apmu budget unshield loop

	refused 2 'only a critical group' budget set loop --critical 0 --deadline 3ms
	refused 2 'below a microsecond' budget set loop --deadline 300ns
	refused 1 'slack_us' budget set loop --slack 1s
	apmu budget set default --slack 1ms --deadline 2ms
	apmu budget clear default
	expect_as_remembered
	apmu budget set loop --deadline 3ms
	expect_eq "$(contents loop/critical hush)" '1 0'
}

a_budget_of_the_default_group_is_kept() {
	apmu budget set default MB=300
	apmu budget shield loop --cpus 3
	expect_match "$(contents hush budget_mode schemata)" '^1 strict ACT:0=max MB:0=300 '
}

# On eight cores, MB for tasks takes 25 counters and the policy 2, which leaves ACT too few. Half
# of 34.4 tokens in 1000 cycles at 250 MHz, at 1.6121 tokens for 64 bytes, is 162.8 MiB/s.
the_default_group_yields_in_a_unit_that_fits() {
	budget='ACT:0=50 MB:0=max'
	[ "$last_cpu" -lt 4 ] || budget='ACT:0=max MB:0=163'
	apmu budget run service MB=400 -- true
	apmu load capture -e llc_write/source=0/,llc_write/source=1/ -o /dev/null -- \
		apmu budget shield loop --cpus 3
	expect_match "$(contents schemata)" "^$budget"
}

two_shields_have_their_own_ways_and_end_in_any_order() {
	need_ways
	apmu budget set narrow --cpus '' L3=f
	apmu budget set first --cpus 1 --burst 300us
	remember
	apmu budget shield first --cpus 2 --burst auto
	refused 1 "ways f0 belong to 'first'" budget shield second --cpus 3 L3=ff0
	apmu budget shield second --cpus 3
	expect_eq "$(ways first second . narrow)" 'ff f00 f000 f000'

	apmu budget unshield first
	expect_eq "$(ways first second . narrow)" 'f0ff f00 f0ff f'
	expect_eq "$(contents first/critical first/hush first/cpus_list first/burst_us hush)" \
		'0 1 1 300 1'
	apmu budget clear second
	expect_as_remembered
}

what_was_set_under_a_shield_stays() {
	apmu budget shield loop --cpus 3
	echo later >$resctrl/new_group
	apmu budget set default ACT=30
	apmu budget unshield loop
	expect_match "$(contents hush later/hush budget_mode schemata)" '^0 0 yield ACT:0=30 '
	expect_eq "$(ways . later)" "$(with_ways 'ffff ffff')"
}

threads_go_back_to_their_groups() {
	start_sleeper 2
	apmu budget set home --pid $sleeper MB=400
	tail -n 1 $resctrl/home/tasks >"$scratch/odd"
	cat "$scratch/odd" >$resctrl/tasks
	contents home/tasks >"$scratch/home"
	apmu budget shield loop --pid $sleeper
	expect_eq "$(wc -l <$resctrl/loop/tasks)" 3
	apmu budget unshield loop
	contents home/tasks | cmp - "$scratch/home"
}

cgroups_are_saved_and_go_back_to_their_groups() {
	local odd

	odd=$(printf '/sys/fs/cgroup/b\\x2d \377')
	apmu budget set batch --cgroup a.slice/ --cgroup "$odd" MB=40
	remember
	apmu budget shield loop --cgroup /sys/fs/cgroup/a.slice
	expect_eq "$(cat $resctrl/batch/cgroups)" "$odd"
	expect_match "$(apmu budget show)" '^Cgroup: /sys/fs/cgroup/a.slice is in loop$'
	apmu budget save "$scratch/saved"
	apmu budget clear --all
	apmu budget restore "$scratch/saved"
	expect_eq "$(contents loop/cgroups)" /sys/fs/cgroup/a.slice
	apmu budget unshield loop
	expect_as_remembered
}

a_shield_that_fails_leaves_nothing() {
	apmu budget set service --cpus 2-3 MB=400
	remember
	refused 127 'cannot run nonesuch' budget shield loop --cpus 3 -- nonesuch
	refused 1 'lead_us' budget shield loop --cpus 3 --lead 1s
	refused 2 'group that yields' budget shield default --cpus 2
	refused 2 'no limit but L3' budget shield loop --cpus 3 MB=5
	refused 1 "has not shielded 'service'" budget unshield service
	refused 1 "no group 'loop'" budget unshield loop
	expect_as_remembered
	[ ! -e /run/apmu/shields.json ]
}

# The group appears before any thread is moved. It may go again until the shield is repeated.
a_shield_that_is_killed_is_finished() {
	start_sleeper 200
	remember
	apmu budget shield loop --pid $sleeper &
	until [ -d $resctrl/loop ]; do :; done
	kill -9 $!
	! wait $! 2>/dev/null || fail 'it was not killed'
	for _ in $(seq 50); do
		moved=$(grep -cs . $resctrl/loop/tasks) && break
		usleep 100000
	done
	expect_eq "$moved" 201
	apmu budget unshield loop
	expect_as_remembered
}

# The group has the name of a file, which the top directory must leave free for it.
a_restored_shield_can_be_ended() {
	remember
	expect_eq "$(apmu budget shield critical -- sh -c "grep -cx \$\$ $resctrl/critical/tasks")" 1
	apmu budget save "$scratch/saved"
	apmu budget clear --all
	expect_as_remembered
	apmu budget restore "$scratch/saved"
	expect_eq "$(contents critical/critical hush budget_mode)" '1 1 yield'
	apmu budget unshield critical
	expect_as_remembered
}

a_containers_group_outlasts_restore_and_clear() {
	apmu budget shield loop --cpus 3
	apmu budget save "$scratch/saved"
	apmu budget unshield loop
	mkdir "$scratch/fs"
	mount -t resctrl -o mba_MBps resctrl "$scratch/fs"
	mkdir "$scratch/fs/box"
	echo MB:0=200 >"$scratch/fs/box/schemata"
	remember

	apmu budget restore "$scratch/saved"
	expect_match "$(contents box/hush box/schemata)" "^1 .*MB:0=200 .*$(with_ways L3:0=ff00)\$"
	refused 0 "'box' stays" budget clear --all
	expect_as_remembered
	apmu budget clear box
	umount "$scratch/fs"
}

clearing_all_leaves_no_burst_or_monitoring_group() {
	remember
	apmu budget set default --burst 200us --hush 1 --lead 1ms --job-limit 1ms
	echo mon_groups/m >$resctrl/new_group
	echo mon_groups/n >$resctrl/new_group
	echo 2 >$resctrl/mon_groups/m/cpus_list
	apmu budget clear mon_groups/n
	expect_match "$(apmu budget show | xargs)" 'MONITORING GROUP CPUS TASKS mon_groups/m 2 0 Hushed'
	apmu budget clear --all
	expect_as_remembered
	expect_eq "$(ls $resctrl/mon_groups)" ''
}

a_burst_is_saved_as_chosen_or_automatic() {
	local usual

	usual=$(contents info/default_burst_us)
	apmu budget set chosen --cpus '' --burst "$usual"
	apmu budget save "$scratch/saved"
	apmu budget set chosen --burst Auto
	apmu budget set default --burst 300us
	apmu budget restore "$scratch/saved"
	expect_eq "$(contents burst_is_set chosen/burst_is_set chosen/burst_us)" "0 1 $usual"

	echo '{"format": "apmu-budgets", "version": 2,
	       "groups": [{"name": "chosen", "cpus": "", "burst_us": '"$usual"'}]}' |
		apmu budget restore -
	expect_eq "$(contents chosen/burst_is_set)" 0
}

run_tests every_other_group_is_hushed_and_keeps_its_budget a_budget_of_the_default_group_is_kept \
	slack_and_deadline_are_saved_and_undone the_default_group_yields_in_a_unit_that_fits \
	two_shields_have_their_own_ways_and_end_in_any_order what_was_set_under_a_shield_stays \
	threads_go_back_to_their_groups cgroups_are_saved_and_go_back_to_their_groups \
	a_shield_that_fails_leaves_nothing \
	a_shield_that_is_killed_is_finished a_restored_shield_can_be_ended \
	a_containers_group_outlasts_restore_and_clear \
	clearing_all_leaves_no_burst_or_monitoring_group a_burst_is_saved_as_chosen_or_automatic
