# SPDX-License-Identifier: GPL-2.0-only

{
	setup = get("setup")
	note(setups, setup)
	raise(worst, setup, 100 * get("worst_us") / get("alone_worst_us") - 100)
	raise(mean, setup, 100 * get("mean_us") / get("alone_mean_us") - 100)
	if (get("work_percent") != "") {
		lower(least, setup, get("work_percent"))
		raise(most, setup, get("work_percent"))
	}
}

END {
	row("Set-up|Worst response|Mean response|Interferers' work")
	for (i = 1; i <= setups[0]; i++)
		row(setups[i] "|" round(worst[setups[i]], 0) "|" round(mean[setups[i]], 0) "|" \
		    least[setups[i]] "-" most[setups[i]])
	print_table("A control loop's slowdown, and the work left to others, in percent")
}
