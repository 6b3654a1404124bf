#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# Watches the bundled workload until it is OOM-killed, and leaves its timeline.
#
#   demo.sh BUILD_DIRECTORY CSV HTML
set -euo pipefail
build=$1 csv=$2 page=$3
killed=137

status=0
"$build/shmwatch" run --mem 64M --csv "$csv" --html "$page" -- "$build/workloads/demo" || status=$?
if [ "$status" -ne "$killed" ]; then
	echo "The demo should have been OOM-killed, but it ended with status $status." >&2
	exit 1
fi
[ -z "${SUDO_UID:-}" ] || chown "$SUDO_UID:${SUDO_GID:-}" "$csv" "$page"
echo
echo "The demo kept its deleted segments mapped until it ran out of memory."
echo "Its timeline is in $csv, and a picture of it in $page."
