#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A quick part of "make soundness".

# shellcheck source=selftests/host/host.sh
. "$(dirname "$0")/host.sh"

no_verified_image_leaves_its_sandbox() {
	exits 0 tools/soundness/run 30000 1
	grep -E '[0-9]{4} ran and returned, [0-9]{2,} ran out of time, [0-9]{3,} trapped' "$scratch/out"
}

without_the_verifier_each_escape_is_seen() {
	local seed

	for seed in {1..60}; do
		exits 1 tools/soundness/run --unverified 1000 "$seed"
		cat "$scratch/err"
	done | sed 's/.*: //' | sort -u >"$scratch/escapes"
	grep 'memory outside' "$scratch/escapes"
	grep 'overran its time' "$scratch/escapes"
	grep 'a counter that is not its own' "$scratch/escapes"
}

run_tests no_verified_image_leaves_its_sandbox without_the_verifier_each_escape_is_seen
