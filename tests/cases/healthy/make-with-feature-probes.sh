#!/bin/bash
#SBATCH --job-name=build-run --mem=400M
# The build tries a header and a library that are missing, and ignores a failed rm. The program then runs well.
# outcome: completed
# cause: none
set -e
cat >quad.c <<'END'
#include <math.h>
#include <stdio.h>
int main(void)
{
	double sum = 0;
	for (int i = 0; i < 80000000; i++)
		sum += exp(-1e-7 * i);
	printf("%g\n", sum);
}
END
cat >Makefile <<'END'
.RECIPEPREFIX = >
MKL := $(shell echo | gcc -include mkl.h -E - >/dev/null && echo -DHAVE_MKL)
integral.txt: quad
> ./quad >$@
quad: quad.c
> -rm quad.o
> gcc -O2 $(MKL) $< -o $@ -limf || gcc -O2 $< -o $@ -lm
END
make -q || make
cat integral.txt
