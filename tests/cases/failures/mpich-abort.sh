#!/bin/bash
#SBATCH --mem=500M -n3
# A rank says what is wrong and calls MPI_Abort, and the launcher kills every rank.
# outcome: failed
# cause: program-error
# says: mesh\.dat is empty
# says: rank 1
cat >mesh.c <<'END'
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv)
{
	int rank;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (rank == 1) {
		fprintf(stderr, "mesh.dat is empty\n");
		MPI_Abort(MPI_COMM_WORLD, 4);
	}
	MPI_Barrier(MPI_COMM_WORLD);
	return MPI_Finalize();
}
END
mpicc.mpich mesh.c -o mesh
mpiexec.mpich -n 3 ./mesh
echo finished
