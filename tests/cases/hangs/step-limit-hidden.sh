#!/bin/bash
#SBATCH --mem=100M -p spare
# The script goes on after the step's own limit, so Slurm shows COMPLETED.
# outcome: failed
# cause: time-limit
# says: Raise srun's `--time`
# says: Slurm shows COMPLETED, because the script went on
srun -t 1 nice python3 -c 'while True: pass'
echo finished
