#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# An Epilog for Slurm that logs each job's verdict on this node. A failing or slow Epilog drains the
# node, so this one takes 3 s at most and always exits 0.
export PATH=@BINDIR@:/usr/bin:/bin

# The daemon closes the recording a moment after the job's last step.
# shellcheck disable=SC2016 # the inner shell expands them
timeout -s KILL 3 sh -c '
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		verdict=$(shmwatch report --brief -j "$SLURM_JOB_ID" 2>&1 | grep -i "job $SLURM_JOB_ID " | tail -n 1)
		case $verdict in
		*" running after "* | *"no recording"* | "") sleep 0.1 ;;
		*) break ;;
		esac
	done
	echo "$verdict"
	logger -t shmwatch -- "$verdict"
' </dev/null
exit 0
