#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# make deb and make install, from a fresh clone.

# shellcheck source=selftests/host/host.sh
. "$(dirname "$0")/host.sh"

# dkms_build ROOT ARCHITECTURE
dkms_build() {
	local kernel

	kernel=$(guest_kernel)
	mkdir -p "$scratch/dkms"
	ARCH=riscv CROSS_COMPILE=riscv64-linux-gnu- /usr/sbin/dkms build \
		"$(basename "$1"/usr/src/apmu-* | tr - /)" -a "$2" \
		-k "$(<"$kernel/include/config/kernel.release")" \
		--sourcetree "$1/usr/src" --dkmstree "$scratch/dkms" --kernelsourcedir "$kernel" \
		--directive 'STRIP[0]=no' --directive sign_file=
}

# build_with_dkms ROOT: builds the module from the source under ROOT, and installs it there.
build_with_dkms() {
	local release

	release=$(<"$(guest_kernel)/include/config/kernel.release")
	exits 0 dkms_build "$1" riscv64
	install -D -t "$1/usr/lib/modules/$release/updates/dkms" \
		"$scratch"/dkms/apmu/*/"$release"/riscv64/module/apmu.ko
	/usr/sbin/depmod -b "$1/usr" "$release" 2>/dev/null
}

# Debian names a library's package after its soname: libelf.so.1 is in libelf1, or libelf1t64.
depends_on_its_libraries() {
	local package

	for package in $(riscv64-linux-gnu-objdump -p "$1/usr/bin/apmu" |
		sed -n '/ lib[mc]\.so/d; s/.*NEEDED *\(lib.*\)\.so\./\1/p'); do
		grep -q "^Depends:.* $package" tools/package/apmu-tools/control
	done
}

the_packages_run_the_demo() {
	local package root=$scratch/root alone beside shielded kept

	fresh_clone
	exits 0 make -C "$scratch/clone" deb
	for package in "$scratch"/clone/build/deb/apmu-{dkms_*_all,tools_*_riscv64}.deb; do
		dpkg-deb --extract "$package" "$root"
	done
	exits 0 lintian --fail-on error "$scratch"/clone/build/deb/*.deb
	rm -rf "$scratch/clone"
	depends_on_its_libraries "$root"
	ls "$root"/usr/{include/{libapmu.h,linux/apmu.h,apmu/policy.h},share/man/man8/apmu.8.gz} \
		"$root"/usr/lib/riscv64-linux-gnu/{libapmu.{a,so.1},pkgconfig/libapmu.pc} >/dev/null
	exits 0 systemd-analyze verify --man=no --recursive-errors=no --root="$root" \
		"$root/usr/lib/systemd/system/apmu-budgets.service"
	[[ ! -s $scratch/err ]]
	build_with_dkms "$root"
	# DKMS takes this status to mean that the module is not for this machine.
	exits 77 dkms_build "$root" x86_64

	exits 0 tools/vm/run --files "$root" --share tools/demo -- sh /mnt/share/demo.sh
	cat "$scratch/out"
	read -r alone beside shielded < <(awk '/deadlines missed/ { print $3 }' "$scratch/out" | xargs)
	((alone == 0 && beside > 20 && shielded == 0))
	grep -q 'Main cause: memory traffic' "$scratch/out"
	(($(grep -A4 -m1 'PROCESS$' "$scratch/out" | grep -c ' dd (pid') == 2))
	kept=$(sed -n 's/.*keeps \([0-9]*\)% of its speed.*/\1/p' "$scratch/out")
	((kept >= 50))
}

install_honours_destdir_and_prefix() {
	exits 0 make DESTDIR="$scratch/root" PREFIX=/opt/apmu install
	cd "$scratch/root"
	[[ -x opt/apmu/bin/apmu && -s usr/lib/firmware/apmu/regulator.apmu ]]
	grep -qx 'libdir=/opt/apmu/lib' opt/apmu/lib/pkgconfig/libapmu.pc
	[[ ! $(find . ! -type d ! -path './opt/apmu/*' ! -path './usr/lib/firmware/apmu/*') ]]
}

install_refuses_what_it_cannot_do() {
	exits 2 make DESTDIR="$scratch/root" PREFIX=opt install
	grep -q 'PREFIX must be an absolute path' "$scratch/err"
	exits 2 make DESTDIR="$scratch/a root" install
	grep -q 'it has a space' "$scratch/err"
	[[ ! -e $scratch/root && ! -e "$scratch/a root" ]]
}

run_tests the_packages_run_the_demo install_honours_destdir_and_prefix \
	install_refuses_what_it_cannot_do
