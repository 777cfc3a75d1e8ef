# SPDX-License-Identifier: GPL-2.0-only
# Also writes isolation-worst.csv, for the figure.

{
	interferer = get("interferer")
	setup = get("setup")
	victim = get("victim")
}

victim == "periodic" {
	note(periodic_setups, setup)
	note(periodic_interferers, interferer)
	response[interferer, setup] = get("us")
	raise(response_alone, setup, get("alone_us"))
	next
}

{
	note(interferers, interferer)
	if (get("set") != "unseen")
		note(with_traffic, interferer)
	note(setups, setup)
	note(victims, victim)
	slowdown[setup, interferer, victim] = get("slowdown_percent")
	raise(worst, setup SUBSEP get("set"), get("slowdown_percent"))
	raise(worst_beside, setup SUBSEP interferer, get("slowdown_percent"))
	reads[setup, interferer] += get("interferer_reads_per_us")
	if (setup == "none")
		unregulated_us[interferer, victim] = get("alone_us")
	raise(price, setup, 100 * get("alone_us") / unregulated_us[interferer, victim] - 100)
}

function share_left(setup,    i, share, least, most) {
	for (i = 1; i <= with_traffic[0]; i++) {
		share = 100 * reads[setup, with_traffic[i]] / reads["none", with_traffic[i]]
		lower(least, setup, share)
		raise(most, setup, share)
	}
	return round(least[setup], 0) "-" round(most[setup], 0)
}

function print_summary(    s, setup) {
	row("Set-up|Fitted|Held out|fence.i|Victim alone|Left to interferers")
	for (s = 1; s <= setups[0]; s++) {
		setup = setups[s]
		row(setup "|" round(worst[setup, "fitted"], 1) "|" \
		    round(worst[setup, "held-out"], 1) "|" round(worst[setup, "unseen"], 1) "|" \
		    round(price[setup], 1) "|" share_left(setup))
	}
	print_table("Worst slowdown, and what it costs, in percent")
}

function print_pairs(setup,    line, i, v) {
	line = "Beside"
	for (v = 1; v <= victims[0]; v++)
		line = line "|" victims[v]
	row(line)
	for (i = 1; i <= interferers[0]; i++) {
		line = interferers[i]
		for (v = 1; v <= victims[0]; v++)
			line = line "|" round(slowdown[setup, interferers[i], victims[v]], 1)
		row(line)
	}
	print_table("Slowdown in percent: " setup)
}

function print_responses(    heading, alone, line, i, s) {
	for (s = 1; s <= periodic_setups[0]; s++) {
		heading = heading "|" periodic_setups[s]
		alone = alone "|" round(response_alone[periodic_setups[s]] / 1000, 2)
	}
	row("Beside" heading)
	row("nothing" alone)
	for (i = 1; i <= periodic_interferers[0]; i++) {
		line = periodic_interferers[i]
		for (s = 1; s <= periodic_setups[0]; s++)
			line = line "|" \
			       round(response[periodic_interferers[i], periodic_setups[s]] / 1000, 2)
		row(line)
	}
	print_table("The periodic victim's worst response time, in ms")
}

function write_worst(file,    line, i, s) {
	line = "interferer"
	for (s = 1; s <= setups[0]; s++)
		line = line "," setups[s]
	print line >file
	for (i = 1; i <= interferers[0]; i++) {
		line = interferers[i]
		for (s = 1; s <= setups[0]; s++)
			line = line "," worst_beside[setups[s], interferers[i]]
		print line >file
	}
}

END {
	print_summary()
	print_pairs("none")
	print_pairs("paper")
	print_pairs("limit-25")
	print_pairs("protect")
	print_responses()
	write_worst("isolation-worst.csv")
}
