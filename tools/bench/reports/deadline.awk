# SPDX-License-Identifier: GPL-2.0-only
# Also writes deadline-figure.csv.

function ms(us) { return round(us / 1000, 2) }

function over_alone(figure, name,    percent) {
	percent = round(100 * figure[name, "shielded"] / figure[name, "alone"] - 100, 1)
	return percent ~ /^-/ ? percent : "+" percent
}

function responses(key) { return ms(mean[key]) " / " ms(p99[key]) " / " ms(worst[key]) }

function latencies(key) { return ms(mean[key]) " / " ms(worst[key]) }

function print_loops(    i, name) {
	row("Woken by|Beside|Alone|Unprotected|Shielded")
	for (i = 1; i <= loops[0]; i++) {
		name = loops[i]
		row(name "|" responses(name SUBSEP "alone") "|" responses(name SUBSEP "unprotected") \
		    "|" responses(name SUBSEP "shielded"))
	}
	print_table("A job's mean / 99th percentile / worst response, in ms")

	row("Woken by|Beside|Mean|99th percentile|Worst|Work kept|Missed|Status")
	for (i = 1; i <= loops[0]; i++) {
		name = loops[i]
		row(name "|" over_alone(mean, name) "|" over_alone(p99, name) "|" \
		    over_alone(worst, name) "|" \
		    round(100 * work[name, "shielded"] / work[name, "unprotected"], 0) "|" \
		    missed[name, "shielded"] "|" status[name, "shielded"])
	}
	print_table("The shielded job against the job alone, and its neighbours' work, in percent")
}

function print_senders(    i, name) {
	row("Woken by|Beside|Alone|Unprotected|Shielded")
	for (i = 1; i <= senders[0]; i++) {
		name = senders[i]
		row(name "|" ms(late[name, "alone"]) "|" ms(late[name, "unprotected"]) "|" \
		    ms(late[name, "shielded"]))
	}
	print_table("How late the sender's own timer wakes it, in ms")
}

function print_cyclictests(    i, name) {
	row("Program|Beside|Alone|Unprotected|Shielded|Average, %|Maximum, %")
	for (i = 1; i <= cyclictests[0]; i++) {
		name = cyclictests[i]
		row(name "|" latencies(name SUBSEP "alone") "|" latencies(name SUBSEP "unprotected") \
		    "|" latencies(name SUBSEP "shielded") "|" over_alone(mean, name) "|" \
		    over_alone(worst, name))
	}
	print_table("The average / maximum latency of a wake-up, in ms")
}

function write_figure(file,    i, name) {
	print "row,alone,unprotected,shielded" >file
	for (i = 1; i <= rows[0]; i++) {
		name = rows[i]
		print label[name] "," ms(worst[name, "alone"]) "," ms(worst[name, "unprotected"]) "," \
		      ms(worst[name, "shielded"]) >file
	}
}

{
	name = get("release") "|" get("neighbour")
	note(rows, name)
	label[name] = get("release") ":" get("neighbour")
	if (get("release") == "cyclictest")
		note(cyclictests, name)
	else
		note(loops, name)
	if (get("sender_late_us") + 0 && get("release") != "chain")
		note(senders, name)

	key = name SUBSEP get("setup")
	mean[key] = get("mean_us")
	p99[key] = get("p99_us")
	worst[key] = get("worst_us")
	late[key] = get("sender_late_us")
	missed[key] = get("missed")
	work[key] = get("work")
	status[key] = get("status")
}

END {
	if (loops[0])
		print_loops()
	if (senders[0])
		print_senders()
	if (cyclictests[0])
		print_cyclictests()
	write_figure("deadline-figure.csv")
}
