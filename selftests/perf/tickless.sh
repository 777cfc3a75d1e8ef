#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# For a boot with nohz_full=1-3.

# The timer that polls the UART interrupts the CPU that first armed it. This moves it to CPU 0.
taskset -p 1 $$ >/dev/null
for online in /sys/devices/system/cpu/cpu[1-3]/online; do
	echo 0 >"$online"
	echo 1 >"$online"
done

for test in ./*_tickless; do
	"$test" || echo "not ok - $test exited with status $?"
done
