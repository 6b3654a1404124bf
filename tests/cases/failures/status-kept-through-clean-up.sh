#!/bin/bash
#SBATCH --mem=400M
# The script saves the status, runs a comparable program, and exits with the saved one.
# outcome: failed
# cause: program-error
# says: no convergence
echo 'import sys; print("error: no convergence", file=sys.stderr); sys.exit(7)' >solve.py
echo 'import numpy' >archive.py
python3 solve.py
status=$?
python3 archive.py
exit $status
