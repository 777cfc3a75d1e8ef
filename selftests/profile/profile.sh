# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What the tests of "apmu profile" share.

# shellcheck source=../lib/tap.sh
. ../lib/tap.sh
# shellcheck source=../lib/chip.sh
. ../lib/chip.sh

: "${scratch:=}"

# profile OPTION... -- PROGRAM...: keeps the result, and the program's output in $printed.
profile() {
	# shellcheck disable=SC2034 # for the tests
	printed=$(apmu profile --json -o "$scratch/json" "$@")
	cat "$scratch/json"
}

# query FILTER: in jq, where all(EVENT) and quiet(EVENT) are rows of the two tables.
query() {
	# shellcheck disable=SC2016 # jq's variables
	jq -e 'def all($name): .all[] | select(.event == $name);
		def quiet($name): .uninterrupted[] | select(.event == $name);
		def noted($words): any(.notes[]; contains($words));'"$1" "$scratch/json"
}

expect() {
	query "$1" >/dev/null || fail "not true: $1"
}

# In subject-fixed, and so in subject-stripped.
address_of() {
	sed -n "s/^0*\([0-9a-f]*\) . $1\$/0x\1/p" subject.map
}

# Each core's event unit has its four slots off, and four odd milestones.
expect_units_off() {
	local unit register

	for unit in 0x10606000 0x10606030 0x10606060 0x10606090; do
		for register in 0 4 8 12; do
			expect_eq "$(devmem $((unit + register)))" 0x00000000
		done
		for register in 16 24 32 40; do
			expect_eq "$(devmem $((unit + register)))" 0x00000001
		done
	done
}

# refused REGEX OPTION... -- PROGRAM...
refused() {
	local message=$1

	shift
	expect_failure apmu profile "$@"
	expect_match "$output" "$message"
}
