#!/bin/bash
#SBATCH --job-name=ising --mem=300M
# A short self-test of the tuned build dies of SIGILL, so the script runs the portable build, which succeeds.
# outcome: completed
# cause: none
cat >ising.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <x86intrin.h>
int main(int argc, char **argv)
{
	long up = 0;
#ifdef __XOP__
	srand(_mm_cvtsi128_si32(_mm_roti_epi32(_mm_set1_epi32(argc), 7)));
#endif
	for (long flips = atol(argv[1]); flips > 0; flips--)
		up += rand() & 1;
	printf("%ld spins up\n", up);
}
END
gcc -O2 -mxop ising.c -o ising-tuned
gcc -O2 ising.c -o ising-portable
program=./ising-tuned
"$program" 10 >/dev/null || program=./ising-portable
echo "using $program"
srun "$program" 150000000
