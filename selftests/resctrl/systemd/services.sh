#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317 # tap.sh calls the functions
# What the recipes of Documentation/admin-guide/containers.rst promise, after boot.sh.

# shellcheck source=selftests/lib/tap.sh
. /mnt/share/tap.sh

sysfs=/sys/class/apmu/apmu0/resctrl

setup() {
	rm -f /tmp/groups
}

# expect_held SERVICE GROUP MIB_PER_SECOND
expect_held() {
	local bytes=$sysfs/$2/mon_data/mon_L3_00/mbm_read_bytes stalls=$sysfs/$2/throttle_count
	local bytes_before stalls_before

	expect_match "$(cat "$sysfs/$2/schemata")" "^MB:0=$3\$"
	bytes_before=$(cat "$bytes") stalls_before=$(cat "$stalls")
	systemctl start "$1"
	expect_eq "$(cat /tmp/groups)" "$2/tasks $2/tasks"
	[ $(($(cat "$bytes") - bytes_before)) -ge $((100000 * 64)) ] || fail "its reads were missed"
	[ "$(cat "$stalls")" -gt "$stalls_before" ] || fail "it was never throttled"
	rm /tmp/groups
}

systemd_is_the_first_process_and_has_restored_the_budgets() {
	expect_eq "$(cat /proc/1/comm)" systemd
	systemctl is-active apmu-budgets.service
	expect_eq "$(cat $sysfs/info/enforcement)" enforced
}

the_filesystem_is_mounted_before_services_start() {
	expect_match "$(cat /proc/mounts)" ' /sys/fs/resctrl resctrl .*mba_MBps'
	[ "$(systemctl show -P ActiveEnterTimestampMonotonic sys-fs-resctrl.mount)" -le \
		"$(systemctl show -P ActiveEnterTimestampMonotonic sysinit.target)" ]
}

a_oneshot_of_another_user_is_held_with_its_child_at_each_start() {
	expect_held backup.service backup 40
	[ ! -e /sys/fs/cgroup/system.slice/backup.service ] || fail "its cgroup is not made again"
	expect_held backup.service backup 40
}

a_service_in_a_slice_has_the_slices_budget() {
	expect_held index.service batch 60
}

a_reload_leaves_a_containers_group() {
	mkdir /sys/fs/resctrl/container
	echo MB:0=30 >/sys/fs/resctrl/container/schemata
	systemctl reload apmu-budgets.service
	expect_match "$(cat /sys/fs/resctrl/container/schemata)" '^MB:0=30$'
}

a_service_that_requires_the_budgets_does_not_start_without_them() {
	systemctl stop apmu-budgets.service
	echo damaged >/etc/apmu/budgets.json
	expect_failure systemctl start backup.service
	[ ! -e /tmp/groups ] || fail "it ran"
}

run_tests systemd_is_the_first_process_and_has_restored_the_budgets \
	the_filesystem_is_mounted_before_services_start \
	a_oneshot_of_another_user_is_held_with_its_child_at_each_start \
	a_service_in_a_slice_has_the_slices_budget a_reload_leaves_a_containers_group \
	a_service_that_requires_the_budgets_does_not_start_without_them
