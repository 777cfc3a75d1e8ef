#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A slip costs no file, and users' text stays text.
# shellcheck disable=SC2154,SC2016 # tap.sh sets $scratch and $output, and jq has its own $names

. ./cli.sh

setup() {
	mkdir "$scratch/dir"
	file=$scratch/dir/old
	echo precious >"$file"
}

teardown() {
	umount "$scratch/dir" 2>/dev/null || true
}

expect_untouched() {
	expect_eq "$(cat "$file")" precious
	expect_eq "$(ls -A "$scratch/dir")" old
}

a_command_that_cannot_run_leaves_the_file() {
	refused 127 'cannot run nonesuch' hist -o "$file" -- nonesuch
	expect_untouched
	refused 127 'cannot run nonesuch' capture -e mem_read_total -o "$file" -- nonesuch
	expect_untouched
	refused 127 'cannot run nonesuch' load bursts.apmu -o "$file" -- nonesuch
	expect_untouched
	refused 127 'nonesuch' profile --function main -o "$file" -- nonesuch
	expect_untouched
	refused 127 'cannot run nonesuch' hist -o "$scratch/dir/new" -- nonesuch
	expect_untouched
}

the_file_changes_only_at_the_end() {
	expect_eq "$(apmu capture -e mem_read_total -P 1ms -o "$file" -- cat "$file")" precious
	expect_match "$(tail -n 1 "$file")" ',end,'
	expect_eq "$(ls -A "$scratch/dir")" old
}

a_command_that_fails_still_gives_its_results() {
	expect_failure apmu hist --json -o "$file" -- false
	holds '.responses > 0' "$file"
}

an_eviction_keeps_both_the_file_and_the_output_so_far() {
	refused 1 "$file is unchanged; the output so far is in " load crash.apmu -o "$file"
	expect_eq "$(cat "$file")" precious
	expect_match "$(cat "${output##* }")" '^State: runs=2'
}

a_full_disk_leaves_the_file() {
	mount -t tmpfs -o size=4k tmpfs "$scratch/dir"
	echo precious >"$file"
	refused 1 'No space left' hist -t 1ms -o "$file"
	expect_untouched
}

links_owners_and_modes_are_kept() {
	chown nobody "$file"
	chmod 640 "$file"
	ln -s dir/old "$scratch/link"
	apmu hist -t 1ms --json -o "$scratch/link"
	expect_eq "$(readlink "$scratch/link")" dir/old
	expect_eq "$(stat -c '%U %a' "$file")" 'nobody 640'
	holds 'has("responses")' "$file"

	(umask 027 && apmu hist -t 1ms -o "$scratch/new")
	expect_eq "$(stat -c %a "$scratch/new")" 640
}

a_descriptor_is_written_and_not_replaced() {
	apmu hist -t 1ms -o /dev/stdout >>"$file"
	expect_eq "$(head -n 1 "$file")" precious
	expect_match "$(sed -n 2p "$file")" '^Latency of'
}

control_characters_do_not_reach_the_terminal() {
	refused 2 "no verb 'a.x1b\[2J.x0ab.xc2.x9b.xff é'" "$(printf 'a\033[2J\nb\302\233\377 é')"
	refused 2 "unrecognized option '--.x07'" info "$(printf -- '--\007')"

	refused 2 "unlike 'a.x1bb.xc2.x9bc.xff'" hist -e "$(printf 'mem_read_total/name=a\033b\302\233c\377/')"
}

a_name_is_no_formula_and_no_second_column() {
	refused 2 'a name has letters' capture -e 'mem_read_total/name=-A1/'
	refused 2 'a name has letters' capture -e 'mem_read_total/name=@SUM(A1)/'
	refused 2 "its own 'Cycle'" capture -e mem_read_total/name=Cycle/
	refused 2 "its own 'call'" profile --function main -e load/name=call/ -- true
	apmu capture -t 1ms -e mem_read_total/name=cycle/ --json >"$scratch/out"
	holds '.values | has("cycle")' "$scratch/out"
}

run_tests a_command_that_cannot_run_leaves_the_file the_file_changes_only_at_the_end \
	a_command_that_fails_still_gives_its_results \
	an_eviction_keeps_both_the_file_and_the_output_so_far a_full_disk_leaves_the_file \
	links_owners_and_modes_are_kept a_descriptor_is_written_and_not_replaced \
	control_characters_do_not_reach_the_terminal a_name_is_no_formula_and_no_second_column
