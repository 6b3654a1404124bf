#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# Prints the path of one of Debian 12's kernel images (or Debian 11's 5.10), and unpacks it first if
# it is missing. Its modules lie in ../lib/modules.
#
#   debian-kernel.sh 5.10|6.1|6.12 amd64|arm64
set -euo pipefail
series=$1 architecture=$2
kernel=${GUEST_CACHE:-/var/cache/shmwatch/kernels}/$series-$architecture

# apt's state is kept apart from the machine's, whose lists may be old or for another release.
fetch_kernel() {
	local suite=bookworm meta=linux-image-$architecture mirror package
	local apt=(-o "Dir::Etc::SourceList=$kernel/apt/list" -o Dir::Etc::SourceParts=-
		-o "Dir::State::Lists=$kernel/apt/lists" -o "Dir::Cache=$kernel/apt"
		-o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture")
	case $series in
	5.10) suite=bullseye ;;
	6.1) ;;
	*) meta=linux-image-$series-$architecture ;;
	esac
	rm -rf "$kernel"
	mkdir -p "$kernel/apt/lists/partial"
	if [ $suite = bookworm ]; then
		cat /etc/apt/sources.list >"$kernel/apt/list" 2>/dev/null || true
		apt+=(-o Dir::Etc::SourceParts=/etc/apt/sources.list.d)
	else
		mirror=$("$(dirname "$0")/debian-mirror.sh")
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$kernel/apt/list"
	fi
	apt-get "${apt[@]}" update -qq
	package=$(apt-cache "${apt[@]}" depends "$meta" | awk '/Depends: linux-image/ && !found++ { print $2 }')
	(cd "$kernel" && apt-get "${apt[@]}" -o APT::Sandbox::User=root download -qq "$package")
	dpkg-deb -x "$kernel"/*.deb "$kernel/root"
	rm -r "$kernel"/*.deb "$kernel/apt"
	depmod -b "$kernel/root" "${package#linux-image-}"
	echo "${package#linux-image-}" >"$kernel/version"
}

# Two guests may want it at once.
mkdir -p "$(dirname "$kernel")"
exec 9>"$kernel.lock"
flock 9
[ -s "$kernel/version" ] || fetch_kernel >&2
echo "$kernel/root/boot/vmlinuz-$(cat "$kernel/version")"
