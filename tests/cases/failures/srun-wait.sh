#!/bin/bash
#SBATCH --mem=100M -n2
# One task has nothing to do, and srun does not wait for the other.
# outcome: failed
# cause: program-error
# says: First task exited.*--wait=0
srun --wait=1 python3 -c 'import os, time; time.sleep(600 * int(os.environ["SLURM_PROCID"]))'
