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

# select_kernel NAME: chooses the guest's kernel, which is a series or a flavour of one.
select_kernel() {
	local name

	kernel=${1,,}
	kernel=${kernel%.x}
	case $kernel in
	rt | debug | debian) kernel_series=6.12 ;;
	lab) kernel_series=6.1 ;;
	*) kernel_series=$kernel ;;
	esac
	kernel_source=$cache/linux-$kernel_series
	kernel_fragments=()
	for name in $(printf '%s\n' base "$kernel_series" "$kernel" | uniq); do
		[[ ! -f $vm/kernel/$name.config ]] || kernel_fragments+=("$vm/kernel/$name.config")
	done
	kernel_key=$(grep -h CONFIG_ "${kernel_fragments[@]}" | sha256sum | cut -c1-16)
	kernel_build=$cache/kernel-$kernel-$kernel_key
}
select_kernel "${KERNEL:-6.12}"

# libperf, the selftest harness and checkpatch come from one series, whatever the guest runs.
kernel_tools=$cache/linux-6.12
qemu_source=$cache/qemu-source
sysroot=$cache/sysroot

# An outer make's flags and the host's library paths must not reach cached or cross builds.
unset MAKEFLAGS MFLAGS MAKELEVEL LIBRARY_PATH CPATH CFLAGS CPPFLAGS LDFLAGS
# The Python modules that we need come from Debian, so they are for Debian's Python.
PATH=/usr/bin:$PATH:/usr/sbin:/sbin
mkdir -p "$build" "$cache/log"

die() {
	echo "${0##*/}: $*" >&2
	exit "${failure_status:-1}"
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

# spawn COMMAND...: as "COMMAND &", which would make it ignore Ctrl-C.
spawn() {
	{ trap - INT && "$@"; } &
}

# spawn_job COMMAND...: the same, once a core is free.
spawn_job() {
	while (($(jobs -pr | wc -l) >= jobs)); do
		wait -n
	done
	spawn "$@"
}

# logged TITLE LOG COMMAND...: runs a command into a log. One that takes a while shows progress.
logged() {
	local title=$1 log=$2 start=$SECONDS next=3 pid

	shift 2
	spawn "$@" >"$log" 2>&1 </dev/null
	pid=$!
	while ! timeout 1 tail -s 0.02 --pid="$pid" -f /dev/null; do
		((SECONDS - start >= next)) || continue
		printf '%s (%d s): %.60s\n' "$title" $((SECONDS - start)) \
			"$(tail -n1 "$log")" >&2
		next=$((next + 20))
	done
	wait "$pid" && return
	tail -n 40 "$log" | cut -c-200 >&2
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

# product NAME KEY TITLE COMMAND...: points build/NAME at the directory that COMMAND, given
# its path, makes from the inputs that KEY stands for. Checkouts share these directories.
product() {
	local dir=$cache/products/$1-$2

	mkdir -p "$cache/products"
	cached "$dir" "$2" "$3" locked "$build/$1.lock" make_product "$dir" "${@:4}"
	touch "$dir" "$dir.key"
	[[ $(readlink "$build/$1") == "$dir" ]] || ln -sfn "$dir" "$build/$1"
}

make_product() {
	find "$cache/products" "$cache/log" -mindepth 1 -maxdepth 1 -mtime +14 -exec rm -rf {} +
	rm -rf "$1"
	mkdir "$1"
	"${@:2}" "$1"
}

# make_image IMAGE DIR: packs a disk that depends on the files' contents alone.
make_image() {
	mkfs.erofs --quiet -T0 --all-root -x-1 -U 00000000-0000-0000-0000-000000000001 "$1" "$2"
}

# Kbuild writes beside the sources, so guest modules are built from a copy.
copy_module_source() {
	mkdir -p "$1"
	rsync -rlc --delete --exclude-from="$top/.gitignore" --exclude='*.mod.*' \
		"$top"/{Kbuild,drivers,include} "$1"
}

# The driver's parts to leave out, from such as WITHOUT="sampling policy".
left_out=()
for part in ${WITHOUT-}; do
	[[ ${part,,} =~ ^(sampling|policy|budget)$ ]] ||
		die "WITHOUT takes sampling, policy and budget, not '$part'"
	left_out+=("CONFIG_APMU_${part^^}=n")
done

# module_make DIR ARGUMENT...: without BTF, which Debian's kernel would need pahole for.
module_make() {
	local kunit=m

	grep -qx CONFIG_KUNIT=y "$kernel_build/.config" && ((!${#left_out[@]})) || kunit=
	make -C "$kernel_build" -j"$jobs" M="$1" ARCH=riscv CROSS_COMPILE="$cross" \
		KCFLAGS="-ffile-prefix-map=$1/=" CONFIG_APMU_KUNIT_TEST=$kunit \
		CONFIG_DEBUG_INFO_BTF_MODULES= "${left_out[@]}" "${@:2}"
}

# compile_dts SOURCE BLOB [DTC-OPTION]...
compile_dts() {
	cpp -nostdinc -undef -D__DTS__ -x assembler-with-cpp -I "$top/dts" \
		-I "$kernel_tools/include" "$1" | dtc -i "$top/dts" -I dts -O dtb -o "$2" "${@:3}" -
}

# cross_install SOURCE OBJECTS [VARIABLE=VALUE]...: builds a directory for riscv64 Debian 13.
cross_install() {
	PKG_CONFIG_SYSROOT_DIR=$sysroot \
		PKG_CONFIG_LIBDIR=$sysroot/usr/lib/riscv64-linux-gnu/pkgconfig \
		make -s -C "$1" -j"$jobs" O="$2/${1##*/}" CC="$sysroot/cc" AR="${cross}ar" \
		"${@:3}" all install
}
