#!/bin/bash
#SBATCH --mem=100M
# Somebody cancels only the step. The last line that srun passed on is no error.
# lab: (until [ -s up ]; do sleep 0.1; done; scancel "$(cat up).0") >/dev/null 2>&1 &
# outcome: failed
# cause: killed
# says: was killed with SIGKILL by Slurm.*cancels the step
srun python3 -c '
import os, sys, time
while True:
    print("epoch done", file=sys.stderr, flush=True)
    time.sleep(0.1)
    if not os.path.exists("up"):
        print(os.environ["SLURM_JOB_ID"], file=open("up", "w"), flush=True)'
