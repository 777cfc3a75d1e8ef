#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# For a boot with nohz_full=1-3.

for test in ./*_tickless; do
	"$test" || echo "not ok - $test exited with status $?"
done
