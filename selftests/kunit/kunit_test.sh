#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Runs the driver's KUnit suites, and reports each of their cases as a test.

modprobe apmu_kunit || exit
cat /sys/kernel/debug/kunit/*/results | awk '
	/^    # Subtest: / { suite = $3 }
	/^    (not )?ok [0-9]/ {
		sub(/^    /, "")
		sub(/ok [0-9]+ /, "ok " ++cases " " suite ".")
		print
		next
	}
	/^not ok/ { failed = 1 }
	{ print "# " $0 }
	END { print "1.." cases + 0; exit failed }'
