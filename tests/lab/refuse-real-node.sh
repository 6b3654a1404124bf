#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# The live tests flood, exhaust memory and install Slurm, none of which belongs on a compute node.
set -euo pipefail

if [ "$(id -u)" -ne 0 ]; then
	echo "The live tests load BPF programs, which needs root. Run them with sudo." >&2
	exit 1
fi
# A lab's own slurmd is in another PID namespace.
own=$(readlink /proc/self/ns/pid)
for process in /proc/[0-9]*; do
	{ read -r name <"$process/comm"; } 2>/dev/null || continue
	if [ "$name" = slurmd ] && [ "$(readlink "$process/ns/pid")" = "$own" ]; then
		echo "This machine runs a real slurmd (pid ${process#/proc/}), so the live tests" \
			"will not start. Run them on a machine that is no cluster node." >&2
		exit 1
	fi
done
