#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# What eight_cores asks of the command.

set -e

holds() {
	jq -e "$1" /tmp/out >/dev/null || ! cat /tmp/out
}

case $1 in
capture)
	apmu capture -j -e apmu/event=1,port=17,source_ignore=31/ -e mem_read_total -o /tmp/out -- \
		apmu-load -q -n 9999 MMr
	holds '[.values[]] | .[0] == .[1] and .[0] > 9999'
	;;
top)
	apmu top -i 200ms -n 1 -j >/tmp/out
	holds '(.cpus[1:] | length == 7 and all(.mem_read_mib_s > 0)) and
	       (.groups | map(select(.name != "default") | .mem_mib_s / .limits.MB) |
		all(. > 0.9 and . < 1.1)) and
	       (.processes | map(select(.name == "eight_cores" and .mem_read_mib_s > 2)) |
		length == 7)'
	;;
esac
