#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The demo, as it runs in the guest: a control loop misses its deadlines, and one command saves it.

set -e

say() {
	printf '\n== %s\n' "$*"
}

# Prints a command line, then runs it.
show() {
	printf '\n# %s\n' "$1"
	eval "$1" 2>&1
}

run_loop() {
	show "apmu-load --cpu 3 --period 5000 --deadline 2000 --time 400 --accesses 3500 LLCr"
}

# One process on each of CPUs 0-2, which says how much it has done when it is stopped.
start_culprit() {
	local cpu

	culprits=
	: >/tmp/work
	for cpu in 0 1 2; do
		/tmp/culprit --cpu $cpu --ready /dev/fd/3 MMrw >>/tmp/work &
		culprits="$culprits $!"
	done
	for cpu in 0 1 2; do
		read -r _ <&3
	done
}

# Sets $speed to its accesses in a millisecond.
stop_culprit() {
	# shellcheck disable=SC2086 # one process a word
	kill $culprits
	wait
	speed=$(awk '{ sum += 1e6 * $2 / $5 } END { print int(sum) }' /tmp/work)
}

ln -s "$(command -v apmu-load)" /tmp/culprit
mkfifo /tmp/ready
exec 3<>/tmp/ready
taskset -p 1 $$ >/dev/null
# As is usual for real-time work: each second the kernel would take a ms on every CPU for this.
echo 120 >/proc/sys/vm/stat_interval
# The kernel is still freeing what the boot has left.
sleep 0.2

say "1. A control loop on CPU 3 has 2 ms for its work, every 5 ms. Alone, it is always in time."
run_loop

say "2. Something starts on the other CPUs. It shares nothing with the loop but the memory system."
start_culprit
run_loop

say "3. apmu top names it."
show "apmu top --interval 100ms --count 1"
stop_culprit
free_speed=$speed

say "4. One command has everything else yield to CPU 3, whenever that has work to do."
show "apmu budget shield loop --cpus 3"
start_culprit
run_loop
stop_culprit

say "The loop is in time again, and the culprit keeps $((100 * speed / free_speed))% of its speed."
show "apmu budget show"
apmu budget clear --all
rm /tmp/culprit /tmp/ready /tmp/work
