#!/bin/bash
#SBATCH --mem=200M
# Slurm's SIGTERM to the step is the script's own wish.
# outcome: completed
# cause: none
srun python3 -c 'import signal; open("up", "w"); signal.pause()' &
until [ -e up ]; do sleep 0.1; done
python3 -c 'print(sum(range(10**7)))'
scancel --signal=TERM "$SLURM_JOB_ID.0"
wait
