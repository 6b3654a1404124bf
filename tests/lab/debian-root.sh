#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# Prints the path of a Debian tree with Slurm and all that the live tests need, and makes it first if
# it is missing or has other packages. They are only unpacked, so nothing of another architecture has
# to run here.
#
#   debian-root.sh bookworm|trixie amd64|arm64
set -euo pipefail
suite=$1 architecture=$2
root=${ROOT_CACHE:-/var/cache/shmwatch/roots}/$suite-$architecture
packages=(base-files base-passwd bash dash coreutils util-linux mount findutils grep sed mawk hostname
	diffutils procps iproute2 busybox-static netbase libc-bin bpftool strace zstd python3-pytest
	slurmd slurmctld slurm-client munge libbpf-dev libelf-dev libdw-dev zlib1g-dev libjson-c-dev libzstd-dev
	libcap-dev uthash-dev)

if [ "$(cat "$root/packages" 2>/dev/null)" != "${packages[*]}" ]; then
	rm -rf "$root"
	mkdir -p "$(dirname "$root")"
	mirror=$("$(dirname "$0")/debian-mirror.sh")
	# shellcheck disable=SC2016 # mmdebstrap gives the hook its argument
	mmdebstrap --quiet --variant=extract --architectures="$architecture" --include="${packages[*]}" \
		--setup-hook='for d in bin sbin lib lib64; do mkdir -p "$1/usr/$d"; ln -s usr/$d "$1/$d"; done' \
		"$suite" "$root" "$mirror" >&2
	# What the packages' scripts would have done.
	ln -s mawk "$root/usr/bin/awk"
	ln -sfn ../run "$root/var/run"
	for daemon in slurmd slurmctld slurmstepd; do
		[ -e "$root/usr/sbin/$daemon" ] || ln -s "$daemon-wlm" "$root/usr/sbin/$daemon"
	done
	touch "$root/etc/hosts"
	cp "$root/usr/share/base-passwd/group.master" "$root/etc/group"
	cp "$root/usr/share/base-passwd/passwd.master" "$root/etc/passwd"
	echo "${packages[*]}" >"$root/packages"
fi
echo "$root"
