# SPDX-License-Identifier: GPL-2.0-only

{
	name = get("part") ", " get("series")
	note(series, name)
	note(counts, get("count"))
	cycles[name, get("count")] = get("cycles")
}

END {
	line = "Groups or policies"
	for (c = 1; c <= counts[0]; c++)
		line = line "|" counts[c]
	row(line)
	for (s = 1; s <= series[0]; s++) {
		line = series[s]
		for (c = 1; c <= counts[0]; c++)
			line = line "|" cycles[series[s], counts[c]]
		row(line)
	}
	print_table("PE cycles for one pass")
}
