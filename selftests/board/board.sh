# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2034,SC2154 # the variables are shared with the tests
# What the board's tests share: a hog under a budget, at any clock.

. ../lib/tap.sh
. ../lib/hog.sh

resctrl=/sys/class/apmu/apmu0/resctrl
clock_hz=$((0x$(od -An -tx1 /proc/device-tree/clock/clock-frequency | tr -d ' ')))
# A seventh of what the hog takes when nothing holds it back.
budget_mib=$((clock_hz / 10000000))
# 30 million cycles
hog_ms=$((30000000000 / clock_hz))

set_budget() {
	echo bulk >$resctrl/new_group
	echo "$1" >$resctrl/bulk/cpus_list
	echo "MB:0=$budget_mib" >$resctrl/bulk/schemata
}

# let_hog_run PARTS: for that part of its time.
let_hog_run() {
	usleep $((hog_ms * 1000 / $1))
}

# budget_held PERCENT: the hog gets at least that much; the kernel's traffic takes the rest.
budget_held() {
	local accesses ns

	stop_hogs
	read -r _ accesses _ _ ns _ <"$scratch/hog"
	echo "the hog got $((accesses * 62500000 / ns)) of $((budget_mib * 1024)) KiB/s"
	expect_between $((accesses * 62500000 / ns)) $((budget_mib * 1024 * $1 / 100)) \
		$((budget_mib * 1024 * 105 / 100))
	expect_eq "$(cat $resctrl/info/enforcement)" enforced
}

end_budget() {
	stop_hogs || true
	wait
	[ ! -d $resctrl/bulk ] || echo bulk >$resctrl/delete_group
}

a_policy_runs() {
	hog 0 MMr
	expect_match "$(apmu hist -e apmu/llc_read,source=0/ --time 50ms --json)" '"samples": ?[1-9]'
}

# mem_read_bytes are right if they are a line for each access, and a little for the kernel.
counts_are_right() {
	local accesses=100000 bytes

	mkfifo "$scratch/control" "$scratch/ack"
	bytes=$(perf stat -x, -o /dev/stdout -D -1 --control "fifo:$scratch/control,$scratch/ack" \
		-e apmu/mem_read_bytes,source=2/ apmu-load --quiet --cpu 2 --accesses $accesses \
		--control "$scratch/control,$scratch/ack" MMr | grep mem_read | cut -d, -f1)
	expect_between "${bytes%.*}" $((accesses * 64 * 98 / 100)) $((accesses * 64 * 115 / 100))
}
