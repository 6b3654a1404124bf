// SPDX-License-Identifier: GPL-2.0-only
/* MPI ranks on one node reduce a large buffer, and share a window. */
#include <mpi.h>

#define COUNT 100000

int main(int argc, char **argv)
{
	static int values[COUNT];
	MPI_Win window;
	char *shared;
	int ranks;

	MPI_Init(&argc, &argv);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	values[COUNT - 1] = 1;
	MPI_Allreduce(MPI_IN_PLACE, values, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	MPI_Win_allocate_shared(1 << 20, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &shared, &window);
	shared[0] = 1;
	MPI_Win_free(&window);
	MPI_Finalize();
	return ranks > 1 && values[COUNT - 1] == ranks ? 0 : 1;
}
