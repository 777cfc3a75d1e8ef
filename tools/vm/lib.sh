# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # the variables are for those who source this
# Paths, progress and caching for the scripts that build and boot the guest.

set -euo pipefail
shopt -s nullglob inherit_errexit

vm=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
top=$(realpath "$vm/../..")
build=$top/build
cache=${XDG_CACHE_HOME:-$HOME/.cache}/apmu
cross=riscv64-linux-gnu-
jobs=$(nproc)

kernel_series=6.12
kernel_source=$cache/linux-$kernel_series
kernel_build=$cache/kernel-$kernel_series
qemu_source=$cache/qemu-source
sysroot=$cache/sysroot

# An outer make's flags and the host's library paths must not reach cached or cross builds.
unset MAKEFLAGS MFLAGS MAKELEVEL LIBRARY_PATH CPATH CFLAGS CPPFLAGS LDFLAGS
# The Python modules that we need come from Debian, so they are for Debian's Python.
PATH=/usr/bin:$PATH:/usr/sbin:/sbin
mkdir -p "$build" "$cache/log"

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# Prints a short hash of standard input.
digest() {
	sha256sum | cut -c1-16
}

# Prints a short hash of the names and contents of the files under the paths.
tree_digest() {
	(cd "$top" && find "${@#"$top"/}" -type f -print0 | LC_ALL=C sort -z |
		xargs -0 sha256sum) | digest
}

# Prints the words of a list file, without its comments.
list() {
	sed 's/#.*//' "$@" | xargs -n1
}

# logged TITLE LOG COMMAND...: runs a command into a log. One that takes a while shows progress.
logged() {
	local title=$1 log=$2 start=$SECONDS next=3 pid

	shift 2
	# In the background, "set -e" holds whatever the caller's context.
	"$@" >"$log" 2>&1 </dev/null &
	pid=$!
	while ! timeout 1 tail -s 0.02 --pid="$pid" -f /dev/null; do
		((SECONDS - start >= next)) || continue
		printf '%s (%d s): %.60s\n' "$title" $((SECONDS - start)) \
			"$(tail -n1 "$log")" >&2
		next=$((next + 20))
	done
	wait "$pid" && return
	tail -n 40 "$log" >&2
	die "$title failed; the log is $log"
}

# locked FILE COMMAND...: runs a command while nobody else holds the lock.
locked() {
	(
		flock 9
		"${@:2}"
	) 9>"$1"
}

refresh() {
	local dir=$1 key=$2 title=$3

	is_current "$dir" "$key" && return
	rm -f "$dir.key"
	echo "$title" >&2
	logged "$title" "$cache/log/${dir##*/}.log" "${@:4}"
	echo "$key" >"$dir.key"
}

is_current() {
	[[ -e $1 && -e $1.key && $(<"$1.key") == "$2" ]]
}

# cached PATH KEY TITLE COMMAND...: makes PATH by COMMAND, unless it was last made from KEY.
cached() {
	is_current "$1" "$2" || locked "$1.lock" refresh "$@"
}
