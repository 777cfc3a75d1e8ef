#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The tools on an old, small system: make bundle, and Linux 6.1's libperf.

# shellcheck source=selftests/host/host.sh
. "$(dirname "$0")/host.sh"

the_bundle_runs_beside_the_labs_own_files() {
	local kernel share=$scratch/share

	KERNEL=lab exits 0 tools/vm/build-kernel
	kernel=$(KERNEL=lab guest_kernel)
	exits 0 make bundle KDIR="$kernel"
	cp -r selftests/host/lab-image "$share"
	cp -r build/apmu-bundle "$share"
	exits 0 make -C "$kernel" M="$share" ARCH=riscv CROSS_COMPILE=riscv64-linux-gnu- modules
	mkdir "$scratch/nothing"
	exits 0 tools/vm/run --board lab --files "$scratch/nothing" --share "$share" -- \
		sh /mnt/share/first-day.sh
}

a_bundle_needs_the_boards_kernel() {
	exits 2 make bundle
	grep -q 'make bundle KDIR=DIR' "$scratch/err"
	exits 2 make bundle KDIR="$scratch"
	grep -q 'no kernel with modules was built' "$scratch/err"
}

# Builds the command in $scratch/share/bin.
build_with_old_libperf() (
	local perf=$scratch/perf dir

	export KERNEL=6.1
	# shellcheck source=tools/vm/lib.sh
	. tools/vm/lib.sh
	"$vm/build-kernel" --source-only
	mkdir "$perf"
	make -C "$kernel_source/tools/lib/perf" O="$perf" ARCH=riscv CROSS_COMPILE="$cross" \
		CC="$sysroot/cc" DESTDIR="$perf" prefix= libs install_headers
	for dir in lib apmu; do
		cross_install "tools/$dir" "$scratch/obj" DESTDIR="$scratch/share" PREFIX= \
			CPPFLAGS="-I$perf/include" LIBPERF="$perf/libperf.a $perf/libapi-in.o"
	done
)

the_command_works_with_the_libperf_of_linux_6_1() {
	exits 0 build_with_old_libperf
	exits 0 tools/vm/run --share "$scratch/share" -- sh -ec '
		/mnt/share/bin/apmu top --count 1 --interval 10ms --json |
			jq -e ".cpus | length == 4 and any(.llc_read_mib_s > 0)"
		/mnt/share/bin/apmu calibrate --time 1ms --dry-run'
}

run_tests the_bundle_runs_beside_the_labs_own_files a_bundle_needs_the_boards_kernel \
	the_command_works_with_the_libperf_of_linux_6_1
