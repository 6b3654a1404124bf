#!/bin/bash
#SBATCH --mem=100M -c4 -p spare
# It sleeps for most of its run, and then succeeds. It never needed its four CPUs.
# outcome: completed
# cause: none
# says: cpu-overasked The job had 4 CPUs.*ask for 1 CPU
# never: hang
sleep 40
echo "done"
