#!/bin/bash
#SBATCH --mem=400M
# Memory is flat for a time, and then one array is too large.
# outcome: failed
# cause: oom-kill
# says: jump
# never: steadily
python3 -c "
import time
table = b'x' * (50 << 20)
time.sleep(11)
copy = table * 20"
