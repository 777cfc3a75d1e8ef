# SPDX-License-Identifier: GPL-2.0-only

NR == 2 { row("The two tasks|Time, us|Added, us") }

{ row(get("tasks") "|" round(get("ns") / 1000, 1) "|" round(get("added_ns") / 1000, 1)) }

END { print_table("A task switch under groups") }
