# SPDX-License-Identifier: GPL-2.0-only

NR == 2 { row("Load|First, estimate|True|Second, estimate|True") }

get("group") == 1 { first = get("estimate_percent") "|" get("true_percent") }

get("group") == 2 { row(get("load") "|" first "|" get("estimate_percent") "|" get("true_percent")) }

END { print_table("Two groups' shares of the LLC, in percent") }
