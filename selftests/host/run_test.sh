#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# tools/vm/run as its users see it.

# shellcheck source=selftests/host/host.sh
. "$(dirname "$0")/host.sh"

output_and_status_are_the_commands() {
	local text=$'it\'s "$HOME" `id` a  b\n*\\'

	# shellcheck disable=SC2016 # for the guest's shell
	exits 42 tools/vm/run -- sh -c 'printf %s "$1"; echo oops >/dev/stderr; exit 42' - "$text"
	cmp "$scratch/out" <(printf %s "$text")
	grep -qx oops "$scratch/err"
}

shared_files_go_in_and_come_back() {
	local dir="$scratch/a dir, shared"

	mkdir "$dir"
	echo in >"$dir/given"
	echo old >"$dir/changed"
	exits 0 tools/vm/run --share "$dir" -- sh -c 'cd /mnt/share && cat given &&
		echo new >changed && mkdir made && head -c 300000 /dev/zero >made/big'
	[[ $(<"$scratch/out") == in && $(<"$dir/changed") == new ]]
	cmp "$dir/made/big" <(head -c 300000 /dev/zero)
}

an_installed_package_runs() {
	exits 0 tools/vm/run --install hello --revision B -- hello
	[[ $(<"$scratch/out") == "Hello, world!" ]]
}

an_installed_program_wins_over_an_applet() {
	exits 0 tools/vm/run --install xz-utils -- sh -c 'xz --version; taskset 2 xz --version'
	[[ $(grep -c '^xz (XZ Utils)' "$scratch/out") == 2 ]]
}

two_runs_print_identical_counts() {
	local run

	for run in 1 2; do
		exits 0 tools/vm/run -- perf stat -x, -o /dev/stdout \
			-e 'apmu/mem_read_total/,apmu/llc_read,source=2/' taskset -c 2 sha1sum /bin/busybox
		mv "$scratch/out" "$scratch/$run"
	done
	grep -q '^[1-9][0-9]*,.*llc_read' "$scratch/1"
	cmp "$scratch/1" "$scratch/2"
}

the_shell_takes_input() {
	# shellcheck disable=SC2016 # for the guest's shell
	exits 3 timeout 120 tools/vm/run --shell <<<'echo $((6 * 7)); exit 3'
	grep -q '^42' "$scratch/out"
}

a_hung_guest_is_ended() {
	exits 124 tools/vm/run --timeout 2 -- sh -c 'while :; do :; done'
	grep -q 'still running after 2 s' "$scratch/err"
}

a_kernel_warning_fails_the_run() {
	exits 125 tools/vm/run -- sh -c 'echo "<4>WARNING: CPU: 0 made up" >/dev/kmsg'
	grep -q 'kernel reported a fault; the logs are in' "$scratch/err"
}

a_guest_error_fails_the_run() {
	# A word past the end of the data scratchpad.
	exits 125 tools/vm/run -- devmem 0x10448800
	grep -q 'model reported a guest error; the logs are in' "$scratch/err"
}

# refused MESSAGE OPTION...
refused() {
	exits 125 tools/vm/run "${@:2}"
	grep -qF "$1" "$scratch/err"
	[[ ! -s $scratch/out ]]
}

bad_options_are_named() {
	mkdir "$scratch/huge"
	truncate -s 1G "$scratch/huge/file"
	refused "no revision 'd'" --revision d -- true
	refused "no board 'fpga'" --board fpga -- true
	refused "whole MHz" --clock 50MHz -- true
	refused "not a directory" --share "$scratch/missing" -- true
	refused "more than 384 MiB" --share "$scratch/huge" -- true
	refused "whole seconds" --timeout soon -- true
	refused "not a package name" --install '-o x' -- true
	refused "no command given"
}

run_tests output_and_status_are_the_commands shared_files_go_in_and_come_back \
	an_installed_package_runs an_installed_program_wins_over_an_applet \
	two_runs_print_identical_counts the_shell_takes_input \
	a_hung_guest_is_ended a_kernel_warning_fails_the_run a_guest_error_fails_the_run \
	bad_options_are_named
