#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The first seeds of tools/accounting.

# shellcheck source=selftests/host/host.sh
. "$(dirname "$0")/host.sh"

waits_keep_the_promise() {
	tools/accounting/run waits 1 20
}

hushes_are_foreseen_and_leave_gaps() {
	tools/accounting/run hushes 1 200
}

the_regulators_assembly_agrees_with_its_c() {
	tools/accounting/run regulator 1 5
}

run_tests waits_keep_the_promise hushes_are_foreseen_and_leave_gaps \
	the_regulators_assembly_agrees_with_its_c
