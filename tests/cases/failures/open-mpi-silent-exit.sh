#!/bin/bash
#SBATCH -p both -N2 -n2 --mem=400M
# A rank on the second node exits with 3 and says nothing. The launcher's own words are no cause.
# outcome: failed
# cause: none
# says: first to fail was quit\.py \(rank 1
cat >quit.py <<'END'
import os
from mpi4py import MPI
MPI.COMM_WORLD.Barrier()
if MPI.COMM_WORLD.rank == 1:
    os._exit(3)
MPI.COMM_WORLD.Barrier()
END
mpirun.openmpi --mca btl_tcp_if_include eth0 --bind-to none python3 quit.py
