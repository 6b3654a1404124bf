#!/bin/bash
#SBATCH --mem=300M
# As Intel's Fortran does, the runtime catches the fault and exits with a status.
# outcome: failed
# cause: crash
# says: SIGSEGV
# says: advect
cat >wind.c <<'END'
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
void report(int number) { fputs("severe (174): SIGSEGV, segmentation fault occurred\n", stderr); _exit(174); }
void advect(volatile long *cell) { cell[1L << 40] = 1; }
int main(void) { long cell; signal(SIGSEGV, report); advect(&cell + (1L << 20)); }
END
gcc wind.c -o wind
./wind >wind.log 2>&1
gzip wind.log
