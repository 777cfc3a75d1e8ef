#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# What revision_c asks of the tools.

set -ex
cd /tmp

case $1 in
master)
	# 16 bytes of reads in 81 cycles are 47 MiB/s, less the gaps between pages.
	apmu info | grep -x 'Master 1:  socket' >/dev/null
	apmu top -i 30ms -n 1 -j | jq -e '.masters[0] | .name == "socket" and
		.mem_read_mib_s > 35 and .mem_read_mib_s < 48' >/dev/null
	apmu metrics | grep -Eq '^apmu_master_read.*socket.* [34][0-9]{7}$'
	perf stat -e apmu/mem_read_master1/ -e apmu/mem_read,source=0,master=1/ sleep 0.01 2>&1 |
		grep -Ec '[1-9][0-9]{3,} +apmu/mem_read.*master' | grep -qx 2
	# Ethernet has no SPU of its own.
	[ "$(cd /sys/bus/event_source/devices/apmu/events && echo *_read_master*)" = \
		'llc_read_master1 mem_read_master1 mem_read_master2' ]
	apmu capture -e mem_read_master1 -P 1ms -n 2 -j | jq -se '.[1].values[] > 1000' >/dev/null
	apmu capture -e mem_read/master=1/ -P 1ms -n 2 -j |
		jq -se '.[1] | .skew == 0 and .values[] > 1000' >/dev/null
	# A total takes a counter for each core and the socket. The PE, two and six spare are gone.
	apmu hist -t 1ms -j | jq -e --argjson each $(($(nproc --all) + 1)) '.exact and
		(.bands | length) == ([(32 - 1 - 2 * $each - 6) / $each, 1] | max | floor)' >/dev/null
	! apmu capture -e mem_read true 2>/dev/null
	;;
user)
	# It misses the L1D 200,000 times, and samples may show no address of the kernel's.
	perf stat -e apmu_cpu/l1d_miss/u apmu-load -q -n 200000 LLCr 2>&1 |
		grep -Eq '^ *2[01][0-9]{4} +apmu_cpu'
	perf record -q -N -B -o user.data -e apmu_cpu/l1d_miss/u -c 5000 apmu-load -q -n 200000 LLCr
	perf script -i user.data -F ip >ips
	[ "$(wc -l <ips)" -ge 40 ]
	! grep -q ffffff ips
	;;
esac
