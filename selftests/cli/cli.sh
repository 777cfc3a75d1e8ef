# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2154 # tap.sh sets $scratch and $output
# What the tests of the apmu command share.

. ../lib/tap.sh
. ../lib/chip.sh

resctrl=/sys/class/apmu/apmu0/resctrl

# contents FILE...: those files below resctrl/, on one line.
contents() {
	(cd $resctrl && cat "$@" | xargs)
}

# refused STATUS REGEX ARGUMENT...: "apmu ARGUMENT..." exits with STATUS and says why.
refused() {
	local wanted=$1 cause=$2 status=0

	shift 2
	output=$(apmu "$@" 2>&1) || status=$?
	expect_match "$output" "$cause"
	[ "$status" = "$wanted" ] || fail "'apmu $*' exited with $status, not $wanted"
}

# holds FILTER FILE [JQ-OPTION]...: FILTER is true of the JSON in FILE.
holds() {
	jq -e "$@" >/dev/null || fail "'$1' is not true of: $(head -c 2000 "$2")"
}

# hog CPU KIND: runs a load in the background until the test ends.
hog() {
	mkfifo "$scratch/ready"
	apmu-load --quiet --cpu "$1" --ready "$scratch/ready" "$2" &
	hogs="${hogs:-} $!"
	read -r _ <"$scratch/ready"
	rm "$scratch/ready"
}

stop_hogs() {
	local pid

	for pid in ${hogs:-}; do
		kill "$pid"
		wait "$pid"
	done
	hogs=
}

# as_nobody ARGUMENT...: runs the command without privileges.
as_nobody() {
	su nobody -c "apmu $*"
}
