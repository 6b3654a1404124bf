#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# Fetches RHEL 8's glibc and RHEL 9's from conda-forge, before the tests, as the lab has no network.
set -euo pipefail
# Their tests then say what is missing.
command -v micromamba >/dev/null || exit 0

for version in 2.28 2.34; do
	prefix=/var/cache/shmwatch/glibc-$version
	[ -x "$prefix/x86_64-conda-linux-gnu/sysroot/usr/bin/getent" ] ||
		micromamba create -y -q -p "$prefix" -c conda-forge "sysroot_linux-64=$version"
done
