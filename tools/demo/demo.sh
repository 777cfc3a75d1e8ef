#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The demo, as it runs in the guest: a control loop is late, apmu says why, and a shield saves it.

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
	show "apmu-load --cpu 3 --release timerfd --period 5000 --deadline 3000 --jobs 100 -n 5000 LLCr"
}

# CPU 0 starts one program after another, and CPUs 1 and 2 copy memory.
start_neighbours() {
	show "taskset -c 0 sh -c 'while :; do /busybox/ls -l /etc; done' >/dev/null &"
	script=$!
	copiers=
	for cpu in 1 2; do
		show "taskset -c $cpu /busybox/dd if=/dev/zero of=/dev/null bs=512k 2>/tmp/copied &"
		copiers="$copiers $!"
	done
	sleep 0.5
}

# Sets $blocks to what has been copied so far, and $now to the time in hundredths of a second.
ask_copiers() {
	local copier records

	blocks=0
	for copier in $copiers; do
		kill -USR1 "$copier"
		read -r _ <&3
		read -r records _ <&3
		blocks=$((blocks + ${records%+*}))
	done
	read -r now _ </proc/uptime
	now=${now%.*}${now#*.}
}

# Sets $speed to the blocks that are copied in 100 s meanwhile.
run_loop_beside() {
	local before since

	ask_copiers
	before=$blocks since=$now
	run_loop
	ask_copiers
	speed=$((10000 * (blocks - before) / (now - since)))
}

mkfifo /tmp/copied
exec 3<>/tmp/copied
taskset -p 7 $$ >/dev/null

say "1. A control loop on CPU 3 has 3 ms for its work, every 5 ms. Alone, it is always in time."
show "apmu budget set loop --cpus 3 --deadline 3ms"
run_loop

say "2. Programs start on the other CPUs. They share nothing with the loop but the memory system."
start_neighbours
run_loop_beside
free_speed=$speed

say "3. The driver has kept a record of each late job."
show "apmu jobs loop --late --once --count 1"

say "4. A shield lets the others run until a job would lose 0.8 ms, and then silences them."
show "apmu budget shield loop --slack 0.8ms"
run_loop_beside

say "The loop is in time again, and dd keeps $((100 * speed / free_speed))% of its speed."
# shellcheck disable=SC2086 # one process a word
kill $script $copiers
apmu budget clear --all
rm /tmp/copied
