#!/bin/bash
#SBATCH --job-name=sketch --mem=400M
# The program was built for an old AMD processor, whose XOP instructions this node lacks.
# outcome: failed
# cause: crash
# says: SIGILL
# says: minhash
# says: CPU|processor
cat >minhash.c <<'END'
#include <stdio.h>
#include <x86intrin.h>
__attribute__((noinline)) int mix_lanes(int seed)
{
	return _mm_cvtsi128_si32(_mm_roti_epi32(_mm_set1_epi32(seed), 13));
}
int main(int argc, char **argv)
{
	printf("%d\n", mix_lanes(argc));
}
END
gcc -g -O2 -march=bdver2 minhash.c -o minhash
srun ./minhash
