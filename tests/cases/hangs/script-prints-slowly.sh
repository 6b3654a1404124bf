#!/bin/bash
#SBATCH --mem=100M -t 1
# The script prints a line of 8 bytes every 3 s, which is as long as a write to an eventfd.
# outcome: cancelled
# cause: time-limit
# says: nearly all its time waiting
for i in $(seq 10 99); do
	echo "step $i"
	sleep 3
done
