# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For tests that run on the host, from the top of the checkout.

# exits STATUS COMMAND...: runs the command into $scratch/out and $scratch/err.
exits() {
	local status=0

	"${@:2}" >"$scratch/out" 2>"$scratch/err" || status=$?
	((status == $1)) && return
	echo "exit status $status, not $1: ${*:2}"
	cat "$scratch/out" "$scratch/err"
	return 1
}

# Clones what is committed into $scratch/clone.
fresh_clone() {
	git clone -q "file://$PWD" "$scratch/clone"
}

# Prints the directory in which the guest's kernel was built.
guest_kernel() {
	# shellcheck disable=SC2016 # for the inner shell
	bash -c '. tools/vm/lib.sh && echo "$kernel_build"'
}

# run_tests FUNCTION...: each fails at its first failing command, and has $scratch to itself.
run_tests() {
	local test number=0 status

	echo "1..$#"
	for test; do
		scratch=$(mktemp -d)
		(
			set -eE
			trap 'echo "failed: $BASH_COMMAND"' ERR
			TMPDIR=$scratch "$test"
		) 2>&1 | sed 's/^/# /'
		status=${PIPESTATUS[0]}
		rm -rf "$scratch"
		((status == 0)) || printf 'not '
		echo "ok $((++number)) $test"
	done
}
