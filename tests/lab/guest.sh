#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs a command as root in a throw-away QEMU guest, emulated, on one of Debian 12's kernels (or
# Debian 11's 5.10). The guest sees this machine's files, can change none, and has no network card.
#
#   guest.sh 5.10|6.1|6.12 v1|v2 COMMAND...
#
# With GUEST_ROOT, a tree of debian-root.sh's, it sees that and the working directory instead, and
# has that tree's architecture.
set -euo pipefail
series=$1 cgroup=$2
shift 2
root=${GUEST_ROOT:-/}
if [[ $root == *-arm64 ]]; then
	architecture=arm64 console=ttyAMA0
	qemu=(qemu-system-aarch64 -machine virt -cpu cortex-a72)
else
	architecture=amd64 console=ttyS0
	qemu=(qemu-system-x86_64 -cpu max)
fi
kernel=${GUEST_CACHE:-/var/cache/shmwatch/kernels}/$series-$architecture
modules=(virtio_pci virtio_blk 9pnet_virtio 9p overlay crc32c_generic ext4 veth fuse loop)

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

# Modules are numbered in the order that they must be loaded in.
make_initrd() {
	local tree=$scratch/initrd number=100 module
	mkdir -p "$tree/bin" "$tree/modules"
	cp "$root/bin/busybox" "$tree/bin/"
	cp "$(dirname "$0")/guest-init.sh" "$tree/init"
	while read -r module; do
		number=$((number + 1))
		xz -dcf "$module" >"$tree/modules/$number.ko"
	done < <(modprobe -d "$kernel/root" -S "$(cat "$kernel/version")" -a --show-depends "${modules[@]}" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }')
	(cd "$tree" && find . | cpio -o -H newc --quiet) >"$scratch/initrd.img"
}

[ -s "$kernel/version" ] || fetch_kernel
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
make_initrd
mkfs.ext4 -q -O ^has_journal "$scratch/disk" 2G >/dev/null
mkdir "$scratch/control"
echo "$PWD" >"$scratch/control/directory"
{
	printf 'export PATH=%q HOME=/root TMPDIR=/var/tmp CI=%q SHMWATCH_GUEST=1; cd %q\n' "$PATH" "${CI:-}" "$PWD"
	printf '%q ' "$@"
} >"$scratch/control/command"

# With a thread for each CPU, QEMU now and then runs stale code after the kernel has patched itself
# to turn a tracepoint on, and the guest dies of a stray int3.
timeout "${GUEST_TIMEOUT:-1500}" "${qemu[@]}" -accel tcg,thread=single -smp 2 -m 4G \
	-display none -serial stdio -monitor none -nic none -no-reboot \
	-kernel "$kernel"/root/boot/vmlinuz-* -initrd "$scratch/initrd.img" \
	-append "console=$console quiet loglevel=1 panic=-1 mitigations=off cgroup=$cgroup" \
	-drive "file=$scratch/disk,format=raw,if=virtio,cache=unsafe" \
	-virtfs "local,path=$root,mount_tag=host,security_model=none,readonly=on,multidevs=remap" \
	-virtfs "local,path=$PWD,mount_tag=work,security_model=none,readonly=on,multidevs=remap" \
	-virtfs "local,path=$scratch/control,mount_tag=control,security_model=none" </dev/null |
	sed -u 's/\r$//; /reboot: Restarting system/d'
exit "$(cat "$scratch/control/status" 2>/dev/null || echo 125)"
