#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317 # run_tests calls the functions
# For a boot from hart 2 with faults.dts.

. ../lib/tap.sh

cpu_0_is_not_hart_0() {
	expect_match "$(grep -m1 '^hart' /proc/cpuinfo)" ' 2$'
}

a_faulty_devicetree_fails_the_probe_and_names_the_property() {
	local node message

	dmesg | grep ' apmu 20' >"$scratch/log"
	while read -r node message; do
		grep -q "\.$node: .*$message" "$scratch/log" ||
			fail "no '$message' for $node in: $(grep "\.$node:" "$scratch/log")"
	done <<-EOF
		no_regs reg-names give no "regs"
		short_regs reg "regs" must be 0x22000 bytes
		no_clock clocks gives no
		slow_clock clocks must run at .* not 50 Hz
		few_interrupts interrupts has no usable entry for counter 5
		no_port spu-core1: pulp,port must be 1 to 31
		port_32 spu-core1: pulp,port must be 1 to 31
		shared_port spu-core1: pulp,port 5 belongs to another
		no_cpus spu-core1: cpus is missing
		not_a_cpu spu-core1: cpus .* does not point to a CPU
		no_core_spu CPU 3 has no pulp,core-spu
		no_memory_spu no unit is a pulp,memory-spu
		few_sources spu-memory: cpus must list every CPU
		no_event_mask evu@20606000: pulp,event-mask must
		short_evu evu@20606000: reg must give 0x30 bytes
		unknown_unit spu-core1: compatible names no
	EOF
	expect_eq "$(cd /sys/bus/platform/drivers/apmu && echo *.*)" 10405000.pmu
}

run_tests cpu_0_is_not_hart_0 a_faulty_devicetree_fails_the_probe_and_names_the_property
./sources_test
