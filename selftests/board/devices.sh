#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317 # run_tests calls the functions
# The APMU beside devices that interrupt from another PLIC enable word (S1). This needs the
# lab's board with typing=100. It runs the tests that are named, or all that need no hotplug.

. ./board.sh

setup() {
	mkfifo "$scratch/ready"
	./keep_busy "$scratch/ready" &
	devices=$!
	read -r _ <"$scratch/ready"
}

devices_lost_nothing() {
	kill "$devices"
	wait "$devices"
}

teardown() {
	kill "$devices" 2>/dev/null || true
	end_budget
	for device in ttyS0 accel-socket virtio0; do
		move_device $device 0
	done
}

# move_device NAME CPU. The UART is listed only while it is open.
move_device() {
	local irq

	irq=$(grep " $1" /proc/interrupts | cut -d: -f1 | tr -d ' ')
	[ "$1" != ttyS0 ] || irq=$(cat /sys/class/tty/ttyS0/irq)
	echo "$2" >"/proc/irq/$irq/smp_affinity_list"
}

# CPU 0 is hart 0, whose supervisor context is the PLIC's second.
a_silenced_console_is_noticed() {
	local word_0=0x0c002080 word_5=0x0c002094 enabled

	enabled=$(devmem $word_0)
	devmem $word_5 32 0
	usleep 100000
	devmem $word_0 32 "$enabled"
	if devices_lost_nothing; then
		fail "keep_busy did not notice"
	fi
}

a_budget_beside_the_devices_cpu_holds() {
	set_budget 1-3
	# Linux replays an edge on any CPU, which silences that one's devices.
	expect_eq "$(grep -c 'Level.*throttle' /proc/interrupts)" 3
	hog 2 MMr
	let_hog_run 1
	budget_held 25
	devices_lost_nothing
}

a_budget_on_the_devices_cpu_holds() {
	set_budget 0
	hog 0 MMr
	let_hog_run 1
	budget_held 25
	devices_lost_nothing
}

a_budget_holds_while_devices_move_across_its_cpus() {
	local cpu

	set_budget 1-3
	hog 2 MMr
	for cpu in 1 2 3 2 0; do
		move_device ttyS0 $cpu
		move_device accel-socket $cpu
		let_hog_run 4
	done
	budget_held 25
	devices_lost_nothing
}

# The last CPU gets its device once the budget is in force.
a_budget_holds_when_devices_take_every_cpu() {
	move_device virtio0 1
	set_budget 2
	hog 2 MMr
	move_device ttyS0 2
	move_device accel-socket 3
	let_hog_run 2
	budget_held 25
	devices_lost_nothing
}

every_cpu_can_be_sampled() {
	local cpu

	for cpu in $(seq 0 $(($(nproc --all) - 1))); do
		./take_samples "$cpu"
	done
	devices_lost_nothing
}

policies_run() {
	a_policy_runs
	devices_lost_nothing
}

the_driver_comes_and_goes() {
	set_budget 0-1
	rmmod apmu
	modprobe apmu
	set_budget 0
	hog 0 MMr
	let_hog_run 2
	budget_held 25
	devices_lost_nothing
}

# The devices' CPU is rung by IPI, which the thread that moves a task answers outside interrupts.
a_hog_can_be_moved_off_the_devices_cpu() {
	set_budget 0-1
	hog 0 MMr
	taskset 4 ./move_task "$hog"
	budget_held 10
	devices_lost_nothing
}

# Linux sends the devices of a CPU that goes offline to the first that is left.
a_budget_holds_through_hotplug() {
	local cpu

	set_budget 1-3
	hog 2 MMr
	for cpu in 0 1 3; do
		echo 0 >/sys/devices/system/cpu/cpu$cpu/online
		let_hog_run 4
		echo 1 >/sys/devices/system/cpu/cpu$cpu/online
		let_hog_run 4
	done
	budget_held 25
	devices_lost_nothing
}

[ $# -gt 0 ] || set -- a_silenced_console_is_noticed a_budget_beside_the_devices_cpu_holds \
	a_budget_on_the_devices_cpu_holds a_budget_holds_while_devices_move_across_its_cpus \
	a_budget_holds_when_devices_take_every_cpu every_cpu_can_be_sampled policies_run \
	the_driver_comes_and_goes
run_tests "$@"
