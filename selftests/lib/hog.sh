# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2154 # tap.sh sets $scratch
# Loads that run in the background of a shell test.

# hog CPU ARGUMENT...: starts apmu-load, and returns once it is making traffic. Its pid is in
# $hog. When it ends, it leaves its report in $scratch/hog.
hog() {
	mkfifo "$scratch/hog-ready"
	apmu-load --ready "$scratch/hog-ready" --cpu "$@" >"$scratch/hog" &
	hog=$!
	hogs="${hogs:-} $hog"
	read -r _ <"$scratch/hog-ready"
	rm "$scratch/hog-ready"
}

stop_hogs() {
	local pid

	for pid in ${hogs:-}; do
		kill "$pid"
		wait "$pid"
	done
	hogs=
}
