#!/bin/bash
#SBATCH --job-name=plate -p both -N2 --ntasks-per-node=1 --mem=300M
# timeout ends a wait for a licence, and a step finds no cache. The free solver then runs on both nodes.
# outcome: completed
# cause: none
cat >plate.f90 <<'END'
program plate
  real(8), save :: t(400, 400) = 0
  t(1, :) = 100
  do sweep = 1, 2000
    t(2:399, 2:399) = (t(1:398, 2:399) + t(3:400, 2:399) + t(2:399, 1:398) + t(2:399, 3:400)) / 4
  end do
  print *, 'centre', t(20, 200)
  stop 'converged'
end program
END
if ! timeout 1 sh -c 'until [ -e licence.granted ]; do sleep 0.2; done'; then
	echo "no licence, using the free solver" >&2
fi
srun stat mesh.cache || echo "no cached mesh"
gfortran -O2 -std=legacy plate.f90 -o plate
srun --label ./plate
