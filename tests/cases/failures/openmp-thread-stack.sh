#!/bin/bash
#SBATCH --mem=400M -c2
# A worker thread's stack overflows, which ulimit -s unlimited would not cure.
# outcome: failed
# cause: crash
# says: OMP_STACKSIZE
cat >tiles.c <<'END'
#include <omp.h>
int descend(int n) { volatile char tile[4096]; tile[0] = n; return n ? descend(n - 1) + tile[0] : 0; }
int main(void)
{
#pragma omp parallel num_threads(2)
	if (omp_get_thread_num()) descend(1000);
}
END
gcc -g -fopenmp tiles.c -o tiles
OMP_STACKSIZE=1M ./tiles
