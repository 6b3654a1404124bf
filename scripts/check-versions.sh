#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# Fails, with one line, if a library's headers are missing or too old to build with.
#
#   check-versions.sh COMPILER [OPTION...]
set -euo pipefail
compiler=("$@")
lacking=

# need WHAT HEADER CONDITION
need() {
	printf '#include <%s>\n#if !(%s)\n#error\n#endif\n' "$2" "$3" |
		"${compiler[@]}" -E -x c - >/dev/null 2>&1 || lacking+=${lacking:+, }$1
}

need 'glibc 2.32' features.h '__GLIBC_PREREQ(2, 32)'
need 'libbpf 1.0' bpf/libbpf_version.h 'LIBBPF_MAJOR_VERSION >= 1'
need 'json-c 0.14' json-c/json_c_version.h 'JSON_C_MAJOR_VERSION || JSON_C_MINOR_VERSION >= 14'
if [ -n "$lacking" ]; then
	echo "shmwatch needs the headers of $lacking or later to build. Where those cannot be had, as on RHEL 8" \
		"and Ubuntu 22.04, run 'make portable' on Debian 12 or in its container, and install that package." >&2
	exit 1
fi
