#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs a command on this kernel, in a tree of debian-root.sh's and in the working directory.
#
#   in-root.sh ROOT COMMAND...
set -euo pipefail
if [ -z "${IN_ROOT:-}" ]; then
	"$(dirname "$0")/refuse-real-node.sh"
	IN_ROOT=1 exec unshare --mount "$0" "$@"
fi
root=$1 here=$PWD
shift
mount --bind "$root" "$root"
for directory in /proc /sys /dev "$here"; do
	mkdir -p "$root$directory"
	mount --rbind "$directory" "$root$directory"
done
# Not chroot, in which no user namespace can be made.
mkdir -p "$root/mnt"
cd "$root"
pivot_root . mnt
hash -r
umount --lazy /mnt
cd "$here"
exec "$@"
