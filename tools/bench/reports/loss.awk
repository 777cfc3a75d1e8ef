# SPDX-License-Identifier: GPL-2.0-only
# Also writes loss-total.csv, for the figure.

{
	note(loads, get("load"))
	note(clocks, get("apmu_mhz"))
	key = get("load") SUBSEP get("apmu_mhz")
	dropped[key] += get("dropped")
	packets[key] += get("packets")
	raise(busiest, get("load"), get("packets") / get("us"))
}

END {
	for (l = 1; l <= loads[0]; l++) {
		heading = heading "|" loads[l]
		names = names "," loads[l]
		rates = rates "|" round(busiest[loads[l]], 1)
	}
	row("APMU clock, MHz" heading)
	print "apmu_mhz" names >"loss-total.csv"
	for (c = 1; c <= clocks[0]; c++) {
		line = csv = clocks[c]
		for (l = 1; l <= loads[0]; l++) {
			key = loads[l] SUBSEP clocks[c]
			percent = 100 * dropped[key] / packets[key]
			line = line "|" sprintf("%.2g", percent)
			csv = csv "," percent
		}
		row(line)
		print csv >"loss-total.csv"
	}
	row("Busiest port, packets in a us" rates)
	print_table("Packets dropped, in percent")
}
