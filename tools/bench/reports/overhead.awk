# SPDX-License-Identifier: GPL-2.0-only

{
	note(bursts, get("burst_us"))
	key = get("kernel") SUBSEP get("burst_us") SUBSEP get("load") SUBSEP get("regulator")
	overhead[key] = get("overhead_percent")
	traffic[key] = get("traffic_percent")
	overshoot[key] = get("overshoot_lines")
}

function both(values, key, decimals) {
	return round(values[key, "apmu"], decimals) " / " round(values[key, "memguard"], decimals)
}

function print_kernel(kernel, title,    b, under, over) {
	row("Burst, us|Under budget, %|Over budget, %|Ratio|Traffic, %|Overshoot")
	for (b = 1; b <= bursts[0]; b++) {
		under = kernel SUBSEP bursts[b] SUBSEP "under"
		over = kernel SUBSEP bursts[b] SUBSEP "over"
		row(bursts[b] "|" both(overhead, under, 1) "|" both(overhead, over, 1) "|" \
		    round(overhead[over, "apmu"] / overhead[over, "memguard"], 2) "|" \
		    both(traffic, over, 1) "|" both(overshoot, over, 0))
	}
	print_table("The driver / the baseline, " title)
}

END {
	print_kernel("tick", "on a CPU with a tick")
	print_kernel("nohz", "on a ``nohz_full`` CPU")
}
