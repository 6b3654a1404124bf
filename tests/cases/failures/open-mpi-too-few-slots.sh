#!/bin/bash
#SBATCH --mem=300M -n2
# The launcher itself fails, and no rank starts.
# outcome: failed
# cause: program-error
# says: not enough slots
mpirun.openmpi -np 64 hostname
echo finished
