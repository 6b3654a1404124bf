#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# Prints the path of a tree with RHEL 8's glibc (2.28) or RHEL 9's (2.34), from conda-forge.
#
#   old-glibc.sh 2.28|2.34
set -euo pipefail
prefix=${GLIBC_CACHE:-/var/cache/shmwatch}/glibc-$1
root=$prefix/x86_64-conda-linux-gnu/sysroot

[ -x "$root/usr/bin/getent" ] || micromamba create -y -q -p "$prefix" -c conda-forge "sysroot_linux-64=$1" >&2
echo "$root"
