#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# For a boot in which CPUs 1-3 have no tick, and each interrupt costs more.

./cap_sweep -v activity_in_the_llc -v activity_of_writers &&
	./throttle_test -t each_interrupt_is_followed_by_a_wait \
		-t hold_gives_way_to_a_deadline_task_at_each_period &&
	./recovery_test -f starved &&
	./under_budget &&
	./dead_pe
