#!/bin/bash
#SBATCH --mem=1G
# malloc fails at ulimit -v, far below the job's memory.
# outcome: failed
# cause: kernel-limit
# says: ulimit -v
ulimit -v 300000
python3 -c "table = bytearray(500 << 20)"
