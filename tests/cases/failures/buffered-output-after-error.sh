#!/bin/bash
#SBATCH --mem=300M
# Both streams go to one log, and the results are flushed after the error.
# outcome: failed
# cause: program-error
# says: time step too small
# never: residual
cat >ode.c <<'END'
#include <stdio.h>
int main(void)
{
	for (int step = 0; step < 130; step++)
		printf("step %3d residual error 0.001\n", step);
	fprintf(stderr, "time step too small\n");
	return 2;
}
END
gcc ode.c -o ode
./ode >ode.log 2>&1
