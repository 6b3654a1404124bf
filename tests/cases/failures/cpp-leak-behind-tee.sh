#!/bin/bash
#SBATCH --job-name=nbody --mem-per-cpu=150M -c2
# Each time step leaks a buffer, so memory climbs in a straight line to the limit. tee hides the status.
# outcome: failed
# cause: oom-kill
# says: nbody
# says: (MiB|GiB) (a|an|per) (second|minute|hour)
# never: --mem-per-cpu=(150|1[0-4][0-9]|[0-9]?[0-9])M
cat >nbody.cpp <<'END'
#include <cstdio>
#include <unistd.h>
int main()
{
	for (int step = 0; step < 600; step++) {
		double *force = new double[160000]();
		if (step % 50 == 0)
			std::fprintf(stderr, "step %d force %g\n", step, force[step]);
		usleep(45000);
	}
}
END
g++ -g nbody.cpp -o nbody
./nbody 2>&1 | tee nbody.log
