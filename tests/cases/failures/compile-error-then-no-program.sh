#!/bin/bash
#SBATCH --mem=300M
# The program is not found only because it did not compile.
# outcome: failed
# cause: program-error
# says: undeclared
echo 'int main(void) { return stpes; }' >sim.c
gcc sim.c -o sim
./sim
echo finished
