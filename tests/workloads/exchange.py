"""MPI ranks on one node reduce a large buffer, and share a window."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
values = array("d", [1.0] * 100_000)
world.Allreduce(MPI.IN_PLACE, values)
assert values[-1] == world.size
MPI.Win.Allocate_shared(1 << 20, comm=world).Free()
