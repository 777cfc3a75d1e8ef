#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs the commands that the README and the manual show, a page at a time.

# shellcheck source=selftests/host/host.sh
. "$(dirname "$0")/host.sh"

# script PROMPT PAGE: prints a script of the commands after that prompt in console blocks.
script() {
	awk -v prompt="$1 " '
		function flush() {
			if (command == "")
				return
			shown = command
			gsub(/\047/, "\047\\\047\047", shown)
			printf "printf \047%%s\\n\047 \047%s%s\047\n", prompt, shown
			printf "{ %s\n} || exit 1\n", command
			command = ""
		}
		/code-block:: console$|^```console$/ {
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
		!inside { flush(); next }
		{ sub(/^ */, "") }
		command ~ /\\$/ { command = command "\n" $0; next }
		/^[#$] / {
			flush()
			if (index($0, prompt) == 1)
				command = substr($0, 3)
		}
		END { flush(); print "exit 0" }' "$2"
}

run_in_guest() {
	script '#' "$page" >"$scratch/page.sh"
	exits 0 tools/vm/run --timeout 900 --share "$scratch" -- sh /mnt/share/page.sh
}

run_on_host() {
	fresh_clone
	# The targets that lead back here, wait for a person or take hours need only exist.
	script '$' "$page" | sed -E 's/^\{ make (test|test-debug|lint|shell|bench)\b/{ make -n \1/' |
		sed "s|/usr/share/apmu|$scratch/root&|g" >"$scratch/page.sh"
	if grep -q "$scratch/root" "$scratch/page.sh"; then
		exits 0 make -C "$scratch/clone" DESTDIR="$scratch/root" PREFIX=/usr install
	fi
	LINUX=$(guest_kernel) ROOT=$scratch/root exits 0 env -C "$scratch/clone" bash ../page.sh
}

tests=()
for page in README.md $(find Documentation -name '*.rst' | sort); do
	for place in '#:in_guest' '$:on_host'; do
		[[ $(script "${place%:*}" "$page") != "exit 0" ]] || continue
		tests+=("${page//[^a-zA-Z]/_}_${place#*:}")
		eval "${tests[-1]}() { page=$page run_${place#*:}; }"
	done
done
run_tests "${tests[@]}"
