# SPDX-License-Identifier: GPL-2.0-only

NR == 2 { row("Operation|Events|Time, us|Ratio to software") }

{ row(get("operation") "|" get("events") "|" round(get("ns") / 1000, 1) "|" get("ratio_to_software")) }

END { print_table("The cost of perf events") }
