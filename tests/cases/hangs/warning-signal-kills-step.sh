#!/bin/bash
#SBATCH --mem=100M -t 2 --signal=TERM@70 -p spare
# The program does not catch the signal that the job asked for. Its log is no error.
# outcome: failed
# cause: killed
# says: was killed with SIGTERM by Slurm
# says: near the time limit if the job has `--signal`
srun python3 -c '
import sys, time
while True:
    print("epoch done", file=sys.stderr, flush=True)
    time.sleep(0.1)'
