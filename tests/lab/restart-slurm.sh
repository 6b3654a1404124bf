#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# Inside a lab: starts Slurm's daemons, or starts them again with changed settings. Only some
# settings are taken up by `scontrol reconfigure`, and it does not wait for the nodes.
set -euo pipefail
lab=$SHMWATCH_LAB

for file in "$lab"/{node1,node2,slurmctld}.pid; do
	pid=$(cat "$file" 2>/dev/null) || continue
	kill "$pid"
	while [ -e "/proc/$pid" ]; do sleep 0.05; done
	rm -f "$file"
done
slurmctld
slurmd
nsenter --net=/run/netns/node2 --uts=/run/node2 slurmd
for _ in $(seq 300); do
	# A node has its last state from the controller's file, but a start time only once it is back.
	if [ "$(scontrol show nodes 2>/dev/null | grep -cE 'State=IDLE |SlurmdStartTime=[0-9]')" = 4 ]; then
		exit 0
	fi
	sleep 0.2
done
tail "$lab"/*.log >&2
exit 125
