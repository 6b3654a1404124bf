#!/bin/bash
#SBATCH --mem=100M -p spare
# The job has time left, but its step has not.
# outcome: failed
# cause: time-limit
# says: Raise srun's `--time`
srun -t 1 nice python3 -c 'while True: pass'
