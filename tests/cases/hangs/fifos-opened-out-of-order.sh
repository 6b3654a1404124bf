#!/bin/bash
#SBATCH --mem=100M
# Each side opens the two FIFOs in another order. That seq is blocked too is only a result.
# cancel: hung
# outcome: cancelled
# cause: hang
# says: A FIFO opens only when
# never: communicate
mkfifo r1 r2
seq 5000000 | tee r1 >r2 &
cat r1 r2 | gzip >all.gz
