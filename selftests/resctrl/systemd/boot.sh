#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The guest's first process. Follows the recipes as a user would before a reboot, and then
# becomes systemd, with the driver unloaded.

set -e
export PATH=/usr/sbin:/usr/bin:/busybox
busybox --install -s /busybox
[ -e /bin/sh ] || ln -s busybox /bin/sh
units=/etc/systemd/system
mkdir -p $units
# Otherwise systemd takes this for its first boot, and asks questions.
systemd-machine-id-setup

# A service that notes its own group and a child's, and reads 6.1 MiB of DRAM.
cat >/usr/bin/job <<'END'
#!/bin/sh
groups_of() { cd /sys/class/apmu/apmu0/resctrl && busybox grep -lx "$1" -- */tasks; }
busybox sleep 100 &
echo "$(groups_of $$) $(groups_of $!)" >/tmp/groups
exec apmu-load -q -n 100000 MMr
END
chmod +x /usr/bin/job
for service in backup index; do
	printf '%s\n' '[Service]' Type=oneshot User=nobody ExecStart=/usr/bin/job \
		>$units/$service.service
done

# The usual first process becomes an ordinary service, and runs the tests.
printf '%s\n' '[Service]' 'ExecStart=/usr/bin/busybox sh /etc/vm/main' StandardOutput=kmsg \
	>$units/tests.service

modprobe apmu
sh -e /mnt/share/commands
cp -r /mnt/share/files/. /
rmmod apmu

# These would only make the boot longer.
systemctl mask ldconfig.service systemd-journal-catalog-update.service
exec /usr/lib/systemd/systemd --unit=tests.service --log-target=kmsg
