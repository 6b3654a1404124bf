#!/bin/bash
#SBATCH --job-name=column --mem=300M
# A trapped division by zero ends the model. The runtime prints a trace first, and tee hides the status.
# outcome: failed
# cause: crash
# says: SIGFPE
# says: column\.f90:5
# never: --mem=
cat >column.f90 <<'END'
subroutine mixing_ratio(vapour, air, q)
  implicit none
  real(8), intent(in) :: vapour, air
  real(8), intent(out) :: q
  q = vapour / air
end subroutine
program column
  real(8) :: q
  do level = 40, 0, -1
    call mixing_ratio(0.01d0, dble(level), q)
    print *, level, q
  end do
end program
END
gfortran -g -O0 -ffpe-trap=zero,invalid column.f90 -o column
./column 2>&1 | tee column.log
echo "model finished"
