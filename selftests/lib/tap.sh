# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# For shell tests in the guest: define a function for each test, then call run_tests.

fail() {
	echo "$*" >&2
	exit 1
}

# skip REASON: ends a test that this machine cannot run.
skip() {
	echo " # SKIP $*" >"$scratch/skipped"
	exit 0
}

# Kernels built for debugging are too slow for assertions about time or background traffic.
timing_is_checked() {
	[ -z "${APMU_TEST_UNTIMED:-}" ]
}

# Whether this is the kernel with the sanitizers.
kernel_is_slow() {
	[ -n "${APMU_TEST_SLOW:-}" ]
}

# Whether time is checked. If not, the test goes on, and ends as skipped unless it fails.
timed_or_skip() {
	timing_is_checked && return
	echo " # SKIP this kernel is too slow for checks of time" >"$scratch/skipped"
	return 1
}

# expect_eq ACTUAL EXPECTED
expect_eq() {
	[ "$1" = "$2" ] || fail "got '$1', not '$2'"
}

# expect_match TEXT REGEX
expect_match() {
	printf '%s\n' "$1" | grep -Eq -e "$2" || fail "'$1' does not match '$2'"
}

# expect_between ACTUAL LOWEST HIGHEST: for whole numbers.
expect_between() {
	[ "$1" -ge "$2" ] && [ "$1" -le "$3" ] && return
	fail "got '$1', not $2 to $3"
}

# expect_near ACTUAL EXPECTED PERCENT
expect_near() {
	expect_between "$1" $(($2 - $2 * $3 / 100)) $(($2 + $2 * $3 / 100))
}

# expect_failure COMMAND...: leaves all that the command printed in $output.
expect_failure() {
	if output=$("$@" 2>&1); then
		fail "'$*' succeeded: $output"
	fi
}

# run_tests FUNCTION...: each runs in a subshell, fails at its first failing command, and has
# the directory $scratch to itself. If there are functions setup and teardown, they run
# around each test, teardown whatever the outcome.
run_tests() {
	local test number=0 status scratch=/tmp/test.$$

	echo "1..$#"
	for test; do
		mkdir -p "$scratch"
		(
			set -e
			! command -v teardown >/dev/null || trap teardown EXIT
			! command -v setup >/dev/null || setup
			"$test"
		) >"$scratch.log" 2>&1
		status=$?
		[ ! -s "$scratch.log" ] || sed 's/^/# /' "$scratch.log"
		[ $status = 0 ] || { rm -f "$scratch/skipped" && printf 'not '; }
		echo "ok $((number += 1)) $test$([ ! -e "$scratch/skipped" ] || cat "$scratch/skipped")"
		rm -rf "$scratch" "$scratch.log"
	done
}
