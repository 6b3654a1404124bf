#!/bin/bash
#SBATCH --mem=100M
# Python ends itself with SIGINT. Nobody cancelled the job.
# outcome: failed
# cause: program-error
# says: KeyboardInterrupt
# never: cancel
exec python3 -c 'raise KeyboardInterrupt'
