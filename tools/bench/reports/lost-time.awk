# SPDX-License-Identifier: GPL-2.0-only

function share(part, whole, decimals) { return round(100 * get(part) / whole, decimals) }

{
	note(victims, get("victim"))
	note(interferers, get("interferer"))
	delay = get("ns") - get("alone_ns")
	cell[get("interferer"), get("victim")] = share("lost_ns", delay, 0) " / " \
						 share("calibrated_ns", delay, 0)
	raise(alone, get("victim"), share("alone_lost_ns", get("alone_ns"), 1))
	raise(calibrated, get("victim"), share("alone_calibrated_ns", get("alone_ns"), 1))
}

END {
	heading = "Beside"
	line = "nothing"
	for (v = 1; v <= victims[0]; v++) {
		heading = heading "|" victims[v]
		line = line "|" round(alone[victims[v]], 1) " / " round(calibrated[victims[v]], 1)
	}
	row(heading)
	row(line)
	for (i = 1; i <= interferers[0]; i++) {
		line = interferers[i]
		for (v = 1; v <= victims[0]; v++)
			line = line "|" cell[interferers[i], victims[v]]
		row(line)
	}
	print_table("Lost time in percent of the real delay, as loaded / calibrated")
}
