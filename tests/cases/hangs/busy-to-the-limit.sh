#!/bin/bash
#SBATCH -t 1 --mem=300M
# It works to the end, and only needs longer.
# outcome: cancelled
# cause: time-limit
# says: --time
# never: scancel
srun nice python3 -uc "
import itertools
for step in itertools.count():
    print(step, sum(range(10**7)))"
