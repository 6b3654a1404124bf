#!/bin/bash
#SBATCH --mem=300M -n2
# The program's name is mistyped.
# outcome: failed
# cause: cannot-start
# says: solvr
mpirun.openmpi --bind-to none ./solvr
