#!/bin/bash
#SBATCH --job-name=pi -p both -N2 --ntasks-per-node=2 --mem=500M
# Four ranks warn and look for a restart file that is not there. The last checks find no errors in the log.
# outcome: completed
# cause: none
cat >integrate.py <<'END'
import sys, numpy
from mpi4py import MPI
world = MPI.COMM_WORLD
try:
    x = numpy.load(f"restart{world.rank}.npy")
except OSError as error:
    print(f"rank {world.rank}: {error}; cold start", file=sys.stderr)
    x = numpy.linspace(0, 1, 2_000_000)
numpy.log(x)
total = world.allreduce(numpy.mean(4 / (1 + x * x)))
if world.rank == 0:
    print("pi is", total / world.size)
END
srun -N2 -n2 --ntasks-per-node=1 ls restart0.npy || echo "nothing to resume"
mpirun.openmpi --mca btl_tcp_if_include eth0 --bind-to none python3 integrate.py >run.log || exit
cat run.log
grep -ci nan run.log
echo "done"
