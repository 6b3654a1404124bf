#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# noisy.sh COMMAND...: looks for files as an environment's start-up does, mostly in vain, and runs the command.
for round in $(seq 60); do
	x=$(readlink "$(dirname "$0")/version-$round" || basename "$0")
done
echo "starting $x"
"$@"
