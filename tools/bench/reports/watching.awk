# SPDX-License-Identifier: GPL-2.0-only

function added(name) { return round(100 * get(name) / alone[name] - 100, 1) }

NR == 2 {
	row("Verb|Mean|99th percentile")
	alone["mean_us"] = get("mean_us")
	alone["p99_us"] = get("p99_us")
	next
}

{ row(get("verb") "|" added("mean_us") "|" added("p99_us")) }

END { print_table("What a verb adds to a job's response, in percent") }
