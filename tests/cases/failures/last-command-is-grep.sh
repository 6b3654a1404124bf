#!/bin/bash
#SBATCH --mem=300M
# The work succeeds, and the job fails only because its last command finds nothing.
# outcome: failed
# cause: none
# says: grep
echo "starting the run" >&2
python3 -c "print('all is well')" >run.log
grep WARNING run.log
