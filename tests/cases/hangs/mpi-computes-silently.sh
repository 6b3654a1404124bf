#!/bin/bash
#SBATCH -p spare -n2 --mem=300M
# The ranks take turns to compute, so each spins in MPI for half the time. They print nothing.
# cancel: 45
# outcome: cancelled
# cause: none
# says: still working
nice mpirun.openmpi --bind-to none python3 -c "
import itertools
from mpi4py import MPI
world = MPI.COMM_WORLD
for turn in itertools.count():
    world.allreduce(sum(range(10**6)) if turn % 2 == world.rank else 0)"
