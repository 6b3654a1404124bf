#!/bin/bash
#SBATCH --mem=100M -n1
# The first step has the job's only CPU, so the second waits for ever.
# cancel: hung
# outcome: cancelled
# cause: hang
# says: srun \(pid \d+\) waits for Slurm to start its step.*--overlap
srun sh -c 'touch up; exec python3 -m http.server 19998' &
until [ -e up ]; do sleep 0.1; done
srun hostname
