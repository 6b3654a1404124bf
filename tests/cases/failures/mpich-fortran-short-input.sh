#!/bin/bash
#SBATCH --job-name=basin -n3 --mem=500M
# Rank 2 reads past the end of its input. The launcher ends the other ranks, and the script goes on.
# outcome: failed
# cause: program-error
# says: End of file
# says: [Rr]ank 2
# never: --mem=
cat >basin.f90 <<'END'
program basin
  use mpi
  integer :: rank, ierr
  real :: depth(1000)
  character(20) :: tile
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  write (tile, '(a, i0, a)') 'depth', rank, '.dat'
  open (10, file=tile, status='old')
  read (10, *) depth
  call MPI_Barrier(MPI_COMM_WORLD, ierr)
  call MPI_Finalize(ierr)
end program
END
seq 1000 | tee depth0.dat >depth1.dat
seq 640 >depth2.dat
mpif90.mpich -g basin.f90 -o basin
mpiexec.mpich -n 3 ./basin
echo "run ended at $(date)"
