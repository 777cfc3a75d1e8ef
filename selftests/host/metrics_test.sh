#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The guest's "apmu metrics", as Debian's promtool and node_exporter take it.

# shellcheck source=selftests/host/host.sh
. "$(dirname "$0")/host.sh"

# Installing these would start their servers. Debian 13 has promtool in a package of its own.
unpack_prometheus() {
	local package

	# shellcheck disable=SC2046 # a package or none
	env -C "$scratch" apt-get download -qq prometheus{,-node-exporter} \
		$(apt-cache pkgnames promtool) 2>"$scratch/err"
	for package in "$scratch"/*.deb; do
		dpkg-deb --extract "$package" "$scratch"
	done
}

write_metrics() {
	mkdir "$scratch/textfiles"
	# shellcheck disable=SC2016 # for the guest's shell
	exits 0 tools/vm/run --share "$scratch/textfiles" -- sh -ec '
		apmu budget set "a \"b\\c\" é" --cpus 1 ACT=50
		apmu budget set "$(printf "\033\377")" --cpus 3 L3=f
		apmu budget run bulk MB=10 -- apmu-load --cpu 2 --accesses 40000 MMr
		apmu budget run loop --deadline 100us -- apmu-load --period 5000 -n 2000 --jobs 10 LLCr
		apmu metrics -o /mnt/share/apmu.prom'
	[[ $(ls -A "$scratch/textfiles") == apmu.prom ]]
}

scrape() {
	local server address

	"$scratch/usr/bin/prometheus-node-exporter" --web.listen-address=127.0.0.1:0 \
		--collector.disable-defaults --collector.textfile \
		--collector.textfile.directory="$scratch/textfiles" 2>"$scratch/log" &
	server=$!
	until address=$(grep -om1 '127\.0\.0\.1:[1-9][0-9]*' "$scratch/log"); do
		kill -0 $server
		sleep 0.1
	done
	exec 3<>"/dev/tcp/${address/://}"
	printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3
	cat <&3 >"$scratch/scraped"
	kill $server
}

value_of() {
	grep -F "$1 " "$scratch/scraped" | awk '{ printf "%.0f\n", $NF * '"${2:-1}"' }'
}

node_exporter_serves_the_metrics_that_the_rules_use() {
	local name jobs

	unpack_prometheus
	write_metrics
	exits 0 "$scratch/usr/bin/promtool" check metrics <"$scratch/textfiles/apmu.prom"
	exits 0 "$scratch/usr/bin/promtool" test rules selftests/host/alert-cases.yml
	scrape
	grep -qx 'node_textfile_scrape_error 0' "$scratch/scraped"

	grep -o 'apmu_[a-z_]*' tools/apmu/monitor/apmu.rules.yml | while read -r name; do
		grep -q "^${name}[ {]" "$scratch/scraped"
	done
	[[ $(value_of 'apmu_enforcement{state="enforced"}') == 1 ]]
	[[ $(value_of 'apmu_group_activity_budget_ratio{group="a \"b\\c\" é"}' 100) == 50 ]]
	[[ $(value_of 'apmu_group_enforced{group="\\x1b\\xff"}') == 0 ]]
	[[ $(value_of 'apmu_group_enforced{group="bulk"}') == 1 ]]
	[[ $(value_of 'apmu_group_overruns_total{group="bulk"}') -le 1 ]]
	[[ $(value_of 'apmu_group_budget_bytes_per_second{group="bulk"}') == $((10 << 20)) ]]
	(($(value_of 'apmu_group_read_bytes_total{group="bulk"}') > 40000 * 64))
	# Those lines alone take 244 ms of the budget, and a seventh of that without one.
	(($(value_of 'apmu_group_stalled_seconds_total{group="bulk"}' 1000) > 150))
	(($(value_of 'apmu_group_lost_seconds_total{group="bulk"}' 1000) < 100))

	# A job's 2000 hits take 320 us. The program's end is part of its last job, which is not counted.
	jobs=$(value_of 'apmu_group_job_response_seconds_count{group="loop"}')
	((jobs >= 9))
	[[ $(value_of 'apmu_group_late_jobs_total{group="loop"}') == "$jobs" ]]
	[[ $(value_of 'apmu_group_job_lost_seconds_count{group="loop"}') == "$jobs" ]]
	[[ $(value_of 'apmu_group_job_response_seconds_bucket{group="loop",le="0.0003"}') == 0 ]]
	(($(value_of 'apmu_group_job_response_seconds_bucket{group="loop",le="0.003"}') >= 8))
	(($(value_of 'apmu_group_job_response_seconds_sum{group="loop"}' 1000000) > 9 * 320))
}

run_tests node_exporter_serves_the_metrics_that_the_rules_use
