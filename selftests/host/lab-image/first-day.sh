#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Uses the bundle in a root like the lab's: it has no library, no program that runs, a /dev of
# plain files, and another module, command, library and device called apmu.

set -eux
image=/tmp/image

in_image() {
	chroot $image "/root/apmu-bundle/bin/$1" "$2"
}

apmu() {
	chroot $image /root/apmu-bundle/bin/apmu "$@"
}

# refused REGEX COMMAND...
refused() {
	local cause=$1

	shift
	if "$@" 2>/tmp/error; then
		exit 1
	fi
	cat /tmp/error
	grep -Eq "$cause" /tmp/error
}

contents() {
	find $image -xdev ! -type d ! -path "$image/root/*" -exec stat -c '%n %i %s %a %Y' {} + | sort
}

mkdir -p $image
cd $image
mkdir -p dev proc sys tmp root usr/bin usr/lib lib/modules
cp -r /mnt/share/apmu-bundle root
cp /mnt/share/apmu.ko lib/modules
for file in usr/bin/apmu usr/lib/libapmu.a dev/apmu; do
	echo theirs >$file
done
mount -t proc proc proc
mount -t sysfs sysfs sys
# The kernel looks for firmware from the true root, which here is not the image's.
printf %s $image/lib/firmware >/sys/module/firmware_class/parameters/path
mkdir -p /root
mount -o bind root /root
before=$(contents)

insmod lib/modules/apmu.ko
refused 'another module called apmu.*S50apmu stop' in_image apmu-driver start
refused 'another module called apmu' in_image apmu-driver stop
refused 'another module called apmu' apmu info
refused 'another module called apmu' apmu top
rmmod apmu

mkdir -p lib/firmware/apmu
refused 'from another installation' in_image apmu-driver start
rmdir lib/firmware/apmu
echo theirs >dev/apmu0
refused 'cannot make /dev/apmu0: File exists' in_image apmu-driver start
[ ! -e /sys/module/apmu ]
rm dev/apmu0
[ "$(contents)" = "$before" ]

in_image apmu-driver start
in_image apmu-driver start
apmu info
apmu budget set bulk --cpus 2 ACT=25
apmu hist -e mem_read/source=2/ -- /root/apmu-bundle/bin/apmu-load --cpu 2 --accesses 5000 MMr \
	>/tmp/out
[ "$(sed -n 's/^Latency of .*: \([0-9]*\) responses/\1/p' /tmp/out)" -ge 5000 ]
apmu top --count 1 --interval 20ms | grep -q '^Regulator: enforced'
apmu budget save /tmp/saved.json
apmu budget clear --all
apmu budget restore /tmp/saved.json
grep -q 'ACT:0=25' /sys/class/apmu/apmu0/resctrl/bulk/schemata
echo '{"groups": [], "groups": []}' >tmp/twice.json
refused 'duplicate' apmu budget restore /tmp/twice.json
rm tmp/saved.json tmp/twice.json
apmu budget clear --all
refused 'in use' in_image apmu-driver stop 3<dev/apmu0

in_image apmu-driver stop
[ ! -e /sys/module/apmu ]
[ "$(contents)" = "$before" ]
insmod lib/modules/apmu.ko
