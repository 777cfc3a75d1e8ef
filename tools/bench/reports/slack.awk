# SPDX-License-Identifier: GPL-2.0-only
# Also writes slack-figure.csv.

function ms(us) { return round(us / 1000, 2) }

function responses() { return ms(get("mean_us")) "|" ms(get("p99_us")) "|" ms(get("worst_us")) }

NR == 2 {
	row("Set-up|Mean|99th percentile|Worst|Work kept, %|Over slack")
	print "slack,kept,p99" >"slack-figure.csv"
}

get("setup") == "unprotected" { all_work = get("work") }

get("setup") != "shielded" { row(get("setup") "|" responses() "|" (all_work ? 100 : "n/a") "|n/a") }

get("setup") == "shielded" {
	kept = round(100 * get("work") / all_work, 0)
	row("slack " ms(get("slack_us")) "|" responses() "|" kept "|" get("over_slack"))
	print ms(get("slack_us")) "," kept "," ms(get("p99_us")) >"slack-figure.csv"
}

END { print_table("A job's response in ms, and what slack leaves to hogs") }
