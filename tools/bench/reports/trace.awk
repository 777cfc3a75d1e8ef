# SPDX-License-Identifier: GPL-2.0-only

get("phase") != name[phases] { name[++phases] = get("phase") }

{
	samples[phases]++
	spent[phases] += get("spent_percent_of_budget")
	stalled[phases] += get("stalled")
	lower(fewest, phases, get("tokens"))
}

END {
	row("Phase|Spent, % of budget|Stalled, %|Fewest tokens")
	for (p = 1; p <= phases; p++)
		row(name[p] "|" round(spent[p] / samples[p], 0) "|" \
		    round(100 * stalled[p] / samples[p], 0) "|" fewest[p])
	print_table("The trace, by phase")
}
