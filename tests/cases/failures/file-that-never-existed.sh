#!/bin/bash
#SBATCH --mem=300M
# Nothing deleted the file, so this is no race.
# outcome: failed
# cause: program-error
# says: results\.tmp
# never: unlink-race
mv results.tmp results.txt
