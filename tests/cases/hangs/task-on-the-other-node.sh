#!/bin/bash
#SBATCH --mem=100M -N2 -p both -t 1
# The only task is on node2. On node1, tee passes on Slurm's notice of the stop, which is no progress.
# outcome: cancelled
# cause: hang
# says: on node2 waits for another thread
# never: complained
srun -N1 -n1 -w node2 python3 -c 'import threading; threading.Event().wait()' 2>&1 | tee log
