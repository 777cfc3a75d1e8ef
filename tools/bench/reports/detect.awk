# SPDX-License-Identifier: GPL-2.0-only

NR == 2 { row("Program|False alarms|Prime-and-probe, ms|Denial of service, ms") }

function delay(name) { return get(name) == "" ? "missed" : get(name) }

{ row(get("program") "|" get("false_alarms") "|" delay("probe_ms") "|" delay("denial_ms")) }

END { print_table("The detector's false alarms and delays") }
