#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs the commands that the README and the manual show, a page at a time, and checks that they
# print what is shown, apart from the numbers. Arguments choose pages.

# shellcheck source=selftests/host/host.sh
. "$(dirname "$0")/host.sh"

# script PROMPT PAGE DIR
script() {
	awk -v prompt="$1" -v dir="$3" -f selftests/host/manual.awk "$2"
}

# Numbers, the lengths of bars and the spaces that align them differ from run to run.
shape() {
	sed -E 's/0x[0-9a-f]+|[0-9]+(\.[0-9]+)?/0/g; s/\|#+/|/; s/[[:space:]]+/ /g; s/^ | $//g' "$1"
}

# A page may leave lines out, and mark that with "...".
shown_lines_were_printed() {
	local shown status=0

	for shown in "$scratch"/*.shown; do
		[[ -e $shown ]] || continue
		shape "$shown" | grep -vxF -e ... -f <(shape "${shown%.*}.printed") \
			>"$scratch/missing" || continue
		echo "no line was printed like these, in which 0 stands for any number:"
		cat "$scratch/missing"
		echo "the command printed:"
		head -n 60 "${shown%.*}.printed"
		status=1
	done
	return $status
}

run_in_guest() {
	{ echo printed=/mnt/share && script '#' "$page" "$scratch"; } >"$scratch/page.sh"
	exits 0 tools/vm/run --timeout 900 --share "$scratch" -- sh /mnt/share/page.sh
	shown_lines_were_printed
}

run_on_host() {
	fresh_clone
	# The targets that lead back here, wait for a person, take hours or have a test of their
	# own need only exist.
	script '$' "$page" "$scratch" |
		sed -E 's/^\{ make (test(-[a-z]+)?|lint|shell|bench|deb|bundle)\b/{ make -n \1/' |
		sed "s|/usr/share/apmu|$scratch/root&|g" >"$scratch/page.sh"
	if grep -q "$scratch/root" "$scratch/page.sh"; then
		exits 0 make -C "$scratch/clone" DESTDIR="$scratch/root" PREFIX=/usr install
	fi
	printed=$scratch LINUX=$(guest_kernel) ROOT=$scratch/root \
		exits 0 env -C "$scratch/clone" bash ../page.sh
	shown_lines_were_printed
}

output_of_another_shape_is_noticed() {
	printf '%s\n' '```console' '$ echo "took  12.5 ms"' 'took 7 ms' ... '```' >"$scratch/page"
	script '$' "$scratch/page" "$scratch" | printed=$scratch exits 0 bash
	exits 0 shown_lines_were_printed
	echo 'took 7 us' >"$scratch/1.shown"
	exits 1 shown_lines_were_printed
}

pages=("$@")
(($#)) || mapfile -t pages < <(echo README.md && find Documentation -name '*.rst' | sort)
tests=(output_of_another_shape_is_noticed)
listing=$(mktemp -d)
for page in "${pages[@]}"; do
	for place in '#:in_guest' '$:on_host'; do
		[[ $(script "${place%:*}" "$page" "$listing") != "exit 0" ]] || continue
		tests+=("${page//[^a-zA-Z]/_}_${place#*:}")
		eval "${tests[-1]}() { page=$page run_${place#*:}; }"
	done
done
rm -r "$listing"
run_tests "${tests[@]}"
