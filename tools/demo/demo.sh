#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The demo, as it runs in the guest or on a board: count, run a policy, set a budget.

set -e

say() {
	printf '\n== %s\n' "$*"
}

# Prints a command line, then runs it.
show() {
	printf '\n# %s\n' "$1"
	eval "$1" 2>&1
}

count_traffic() {
	local events

	say "1. Stock perf counts who uses the memory system: sha256sum is pinned to CPU 2."
	events=$(seq -s, 0 3 | sed 's|[0-9]|apmu/llc_read,source=&/|g')
	show "perf stat -e $events taskset -c 2 sha256sum /bin/busybox"
}

run_policy() {
	say "2. A policy on the APMU's own core sorts CPU 2's reads by latency."
	show "apmu hist -e llc_read/source=2/ -- taskset -c 2 sha256sum /bin/busybox"
}

run_victim() {
	show "apmu-load --cpu 0 --accesses 100000 chase"
}

set_budget() {
	local cpu hogs=

	say "3. A budget protects a pointer chase on CPU 0. First it runs alone."
	run_victim

	say "Then beside a hog on each other CPU."
	mkfifo /tmp/ready
	exec 3<>/tmp/ready
	rm /tmp/ready
	for cpu in 1 2 3; do
		apmu-load --cpu $cpu --ready /dev/fd/3 --quiet MMrw &
		hogs="$hogs $!"
		read -r _ <&3
	done
	run_victim

	say "Then with the hogs held to a tenth of what the memory system sustains."
	show "cd /sys/class/apmu/apmu0/resctrl"
	show "echo bulk > new_group"
	show "echo 1-3 > bulk/cpus_list"
	show "echo ACT:0=10 > bulk/schemata"
	run_victim
	show "apmu budget show"

	# shellcheck disable=SC2086 # one process a word
	kill $hogs
	echo bulk >delete_group
	wait
}

# The hogs' CPUs are no place for the shell.
taskset -p 1 $$ >/dev/null
count_traffic
run_policy
set_budget
