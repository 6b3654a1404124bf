#!/bin/bash
#SBATCH -t 1 -p both -N2 -n2 --mem=300M
# Both ranks wait to receive. They poll, so they use all the CPU that they can get.
# outcome: cancelled
# cause: hang
# says: MPI
nice mpirun.openmpi --mca btl_tcp_if_include eth0 --bind-to none python3 -c "
from mpi4py import MPI
world = MPI.COMM_WORLD
world.Barrier()
world.recv(source=1 - world.rank)"
