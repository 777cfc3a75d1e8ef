#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2154,SC2317 # tap.sh sets $scratch, and calls the functions
# Debian's unmodified runc and crun, and cgroups.

. ../lib/tap.sh
. ../lib/chip.sh
. ../lib/hog.sh

resctrl=/sys/fs/resctrl
sysfs=/sys/class/apmu/apmu0/resctrl
cgroups=/sys/fs/cgroup
# As long as a real container's id.
id=0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef

teardown() {
	[ -z "${runtime:-}" ] || $runtime delete --force $id 2>/dev/null || true
	umount $resctrl 2>/dev/null || true
	if [ -d /sys/module/apmu_other_resctrl ]; then
		rmmod apmu apmu_other_resctrl
		modprobe apmu
	fi
	apmu budget clear --all
}

# run_container [MEMBER]: a hog on CPU 2, which reads DRAM at about 180 MiB/s if nothing holds it.
# MEMBER is added to "linux" in its configuration.
run_container() {
	mkdir -p "$scratch/rootfs/usr"
	ln -s usr/lib "$scratch/rootfs/lib"
	mkfifo "$scratch/rootfs/ready"
	cat >"$scratch/config.json" <<-END
		{
		"ociVersion": "1.0.2",
		"root": { "path": "rootfs" },
		"process": { "cwd": "/", "user": { "uid": 0, "gid": 0 },
			"args": ["/usr/bin/apmu-load", "--ready", "/ready", "MMr"] },
		"mounts": [
			{ "destination": "/proc", "type": "proc", "source": "proc" },
			{ "destination": "/dev", "type": "tmpfs", "source": "tmpfs" },
			{ "destination": "/usr", "source": "/usr", "options": ["bind", "ro"] }],
		"linux": {
			"namespaces": [{ "type": "pid" }, { "type": "mount" }],
			"cgroupsPath": "/hog",
			"resources": { "cpu": { "cpus": "2" } }${1:+, $1} }
		}
	END
	$runtime run --detach --bundle "$scratch" --pid-file "$scratch/pid" $id
	read -r _ <"$scratch/rootfs/ready"
}

# start_container MB
start_container() {
	run_container "$(printf '"intelRdt": { %s "memBwSchema": "MB:0=%s" }' \
		"$(with_ways '"l3CacheSchema": "L3:0=f0",')" "$1")"
	expect_eq "$(xargs <$resctrl/$id/schemata)" "$(with_ways 'L3:0=f0 ')MB:0=$1"
	expect_eq "$(cat $resctrl/$id/tasks)" "$(cat "$scratch/pid")"
}

delete_container() {
	$runtime delete --force $id
	[ ! -e $resctrl/$id ] || fail "the group is left"
	[ ! -e $sysfs/$id ] || fail "the group is left in sysfs"
}

# per_second EVENT...: the sum of their rates on CPU 2.
per_second() {
	taskset -c 0 perf stat -x ';' -o "$scratch/perf" \
		-e "$(printf 'apmu/%s,source=2/\n' "$@" | paste -sd ,)" sleep 0.2
	awk -F ';' '/apmu/ { sum += $1 * 1e9 / $4 } END { printf "%d", sum }' "$scratch/perf"
}

# expect_held RATE BUDGET: 2% and a burst of 2 ms in 200 ms.
expect_held() {
	echo "measured $1, budget $2"
	! timed_or_skip || expect_near "$1" "$2" 3
}

runc_holds_a_container_and_reports_its_bytes() {
	local before reported bytes=$resctrl/$id/mon_data/mon_L3_00/mbm_total_bytes

	runtime=runc
	mount -t resctrl -o mba_MBps resctrl $resctrl
	start_container 30
	expect_held "$(per_second mem_read_bytes mem_write_bytes)" $((30 << 20))

	before=$(cat "$bytes")
	runc events --stats $id >"$scratch/stats"
	reported=$(jq '.data.intel_rdt.mbm_stats[0].mbm_total_bytes' "$scratch/stats")
	expect_between "$before" $(((30 << 20) / 5)) "$reported"
	expect_between "$reported" "$before" "$(cat "$bytes")"
	expect_eq "$(jq -r '.data.intel_rdt | .l3_cache_schema // empty, .mem_bw_schema' \
		"$scratch/stats" | xargs)" "$(with_ways 'L3:0=f0 ')MB:0=30"
	delete_container
}

crun_holds_a_container_to_a_percentage() {
	runtime=crun
	mount -t resctrl resctrl $resctrl
	# With this weight alone, 100% is 8 reads of DRAM in 1000 cycles, at 250 MHz.
	printf 'info/ACT/%s\n' 'weight_llc_read 0' 'weight_mem_read 1' 'weight_mem_write 0' \
		'sustainable_rate 8' >"$scratch/weights"
	cat $sysfs/info/setup >"$scratch/before"
	echo apply | cat "$scratch/weights" - >$sysfs/info/setup
	start_container 25
	expect_held "$(per_second mem_read)" $((250000 * 8 * 25 / 100))
	delete_container
	cat "$scratch/before" >$sysfs/info/setup
}

a_cpuset_places_a_program_under_a_budget_and_perf_counts_its_cgroup() {
	echo +cpuset >$cgroups/cgroup.subtree_control
	mkdir $cgroups/bulk
	echo 2 >$cgroups/bulk/cpuset.cpus
	# All that runs on CPU 2 counts for the group.
	taskset -c 0 apmu budget set bulk --cpus 2 MB=40

	taskset -c 0 perf stat -x ';' -o "$scratch/perf" -a -e apmu_cpu/mem_read/ -G bulk -- \
		sh -c "echo 0 >$cgroups/bulk/cgroup.procs && exec apmu-load -q -n 100000 MMr"
	read -r bytes <$sysfs/bulk/mon_data/mon_L3_00/mbm_read_bytes
	rmdir $cgroups/bulk
	# The program's start, and its first touch of 2 MiB, come on top of its 100000 reads.
	expect_between "$(awk -F ';' '/apmu/ { print $1 }' "$scratch/perf")" 100000 200000
	expect_between "$bytes" $((100000 * 64)) $((200000 * 64))
	[ "$(cat $sysfs/bulk/throttle_count)" -gt 0 ]
}

# The hog is alone on its CPU, so only the moves themselves can tell the driver.
a_running_task_is_held_for_as_long_as_it_is_in_a_cgroup() {
	printf '%s\n' "batch/cgroups $cgroups/batch" 'batch/schemata MB=30' apply >$sysfs/info/setup
	hog 2 MMr
	mkdir -p $cgroups/batch/hog
	echo "$hog" >$cgroups/batch/hog/cgroup.procs
	expect_held "$(per_second mem_read_bytes mem_write_bytes)" $((30 << 20))
	echo "$hog" >$cgroups/cgroup.procs
	expect_between "$(per_second mem_read_bytes)" $((90 << 20)) $((1000 << 20))
	stop_hogs
	rmdir $cgroups/batch/hog $cgroups/batch
}

beside_the_kernels_resctrl_no_way_is_masked_and_a_cgroup_holds_a_container() {
	rmmod apmu
	modprobe apmu_other_resctrl
	modprobe apmu
	[ ! -e $sysfs/info/L3 ] || fail "ways are offered"
	expect_failure sh -c "echo L3:0=f >$sysfs/schemata"
	expect_match "$(cat $sysfs/info/last_cmd_status)" "Unknown resource 'L3'"

	runtime=runc
	printf '%s\n' "batch/cgroups $cgroups/hog" 'batch/schemata MB=30' apply >$sysfs/info/setup
	run_container
	expect_held "$(per_second mem_read_bytes mem_write_bytes)" $((30 << 20))
}

run_tests runc_holds_a_container_and_reports_its_bytes crun_holds_a_container_to_a_percentage \
	a_cpuset_places_a_program_under_a_budget_and_perf_counts_its_cgroup \
	a_running_task_is_held_for_as_long_as_it_is_in_a_cgroup \
	beside_the_kernels_resctrl_no_way_is_masked_and_a_cgroup_holds_a_container
