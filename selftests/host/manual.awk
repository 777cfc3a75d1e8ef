# SPDX-License-Identifier: GPL-2.0-only
# Turns the commands that follow PROMPT in a page's console blocks into a shell script. Where
# the page shows what the Nth command prints, that goes to DIR/N.shown, and the script leaves
# what it really prints in $printed/N.printed.

function finish_command(    title, file) {
	if (command == "")
		return
	title = prompt " " command
	gsub(/\047/, "\047\\\047\047", title)
	printf "printf \047%%s\\n\047 \047%s\047\n", title
	number++
	if (shown != "")
		printf "%s", shown >(dir "/" number ".shown")
	# Never into a pipe, where perf record would write its data.
	file = "\"$printed/" number ".printed\""
	printf "{ %s\n} >%s 2>&1 || { cat %s; exit 1; }\n", command, file, file
	command = shown = ""
}

/code-block:: console$|^```console$/ {
	finish_command()
	inside = 1
	markdown = /^`/
	match($0, /^ */)
	margin = RLENGTH
	next
}
inside && /[^ ]/ {
	match($0, /^ */)
	if (markdown ? /^```/ : RLENGTH <= margin)
		inside = 0
}
!inside { finish_command(); next }
{ sub(/^ */, "") }
command ~ /\\$/ { command = command "\n" $0; next }
/^[#$] / {
	finish_command()
	if (substr($0, 1, 1) == prompt)
		command = substr($0, 3)
	next
}
command != "" && /[^ ]/ { shown = shown $0 "\n" }
END { finish_command(); print "exit 0" }
