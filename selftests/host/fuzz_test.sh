#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs each fuzzer's corpus, past finds included, under the sanitizers.

# shellcheck source=selftests/host/host.sh
. "$(dirname "$0")/host.sh"

every_corpus_replays_cleanly() {
	local harness name

	for harness in tools/fuzz/*_fuzz.c; do
		name=$(basename "$harness" _fuzz.c)
		exits 0 make -s -C tools/fuzz "replay-$name"
		grep -x '[1-9][0-9]* inputs' "$scratch/out"
	done
}

run_tests every_corpus_replays_cleanly
