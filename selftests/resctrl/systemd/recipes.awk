# SPDX-License-Identifier: GPL-2.0-only
# Takes a page's recipes out of it. A block of shell goes to DIR/commands, and a block whose
# caption is a path goes to that path below DIR/files.

/^[^ ]/ { file = "" }
/^\.\. code-block:: shell$/ { file = dir "/commands"; next }
$1 == ":caption:" && $2 ~ /^\// {
	file = dir "/files" $2
	system("mkdir -p \"$(dirname '" file "')\"")
	next
}
file != "" { print substr($0, 4) >file }
