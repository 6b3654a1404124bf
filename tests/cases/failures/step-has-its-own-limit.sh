#!/bin/bash
#SBATCH --mem=2G
# The step's limit is far below the job's, and no advice may lower the job's.
# outcome: failed
# cause: oom-kill
# says: for srun, and leave the job's memory as it is
srun --mem=100M python3 -c "table = b'x' * (300 << 20)"
