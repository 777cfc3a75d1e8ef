# SPDX-License-Identifier: GPL-2.0-only

NR == 2 { row("Policy|Bytes|Sandboxed|More, %|Cycles|Sandboxed|More, %") }

function cells(name,    plain) {
	plain = get("plain_" name)
	return plain "|" get(name) "|" round(100 * get(name) / plain - 100, 0)
}

{ row(get("policy") "|" cells("bytes") "|" cells("cycles")) }

END { print_table("The cost of the sandbox") }
