# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # lib.sh is sourced first
# Downloads from Debian 13 for riscv64. apt's state is private, so this needs no root and
# leaves the host's sources alone.

# use_debian_suite SUITE ARCHITECTURE
use_debian_suite() {
	debian_suite=$1
	debian_arch=$2
	apt_state=$cache/apt-$1
}
use_debian_suite trixie riscv64

debian_mirror() {
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
		awk '$1 ~ /^(bookworm|trixie|stable|oldstable)$/ && $2 ~ /debian/ && !found++ {
			print $2
		}'
}

# private_apt get|cache ARGUMENT...
private_apt() {
	locked "$apt_state.lock" "apt-$1" -q -o APT::Get::Assume-Yes=true \
		-o Dir::State="$apt_state" -o Dir::State::status=/dev/null \
		-o Dir::Cache="$apt_state" -o Dir::Etc::sourcelist="$apt_state/sources.list" \
		-o Dir::Etc::sourceparts=- -o Dir::Etc::preferences=- \
		-o Dir::Etc::preferencesparts="$apt_state/lists/partial" \
		-o APT::Architecture=riscv64 -o APT::Architectures=riscv64 \
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none \
		-o Acquire::Retries=3 "${@:2}"
}

debian_update() {
	local mirror=${DEBIAN_MIRROR:-$(debian_mirror)} kind
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg

	[[ $mirror ]] || die "apt knows no Debian mirror; set DEBIAN_MIRROR to the URL of one"
	mkdir -p "$apt_state/lists/partial"
	for kind in deb deb-src; do
		echo "$kind [arch=$debian_arch signed-by=$keyring] $mirror $debian_suite main"
	done >"$apt_state/sources.$$"
	# Another download may be reading it.
	mv "$apt_state/sources.$$" "$apt_state/sources.list"
	private_apt get update --error-on=any
}

# debian_unpack DIR PACKAGE...: unpacks the packages alone.
debian_unpack() {
	unpack_downloads "$1" download "${@:2}"
}

# debian_install DIR PACKAGE...: unpacks the packages and all that they depend on.
debian_install() {
	unpack_downloads "$1" install --download-only --no-install-recommends \
		-o Dir::Cache::archives="$1.debs" "${@:2}"
}

unpack_downloads() {
	local dir=$1 deb

	debian_update
	rm -rf "$dir" "$dir.debs"
	mkdir -p "$dir" "$dir.debs/partial"
	(cd "$dir.debs" && private_apt get "${@:2}")
	for deb in "$dir.debs"/*.deb; do
		dpkg-deb -x "$deb" "$dir"
	done
	rm -rf "$dir.debs"
}
