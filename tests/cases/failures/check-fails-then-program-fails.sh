#!/bin/bash
#SBATCH --mem=400M
# The check for a GPU library fails as planned, and then the real work fails.
# outcome: failed
# cause: program-error
# says: singular
# never: cupy
python3 -c "import cupy" || export DEVICE=cpu
echo 'import numpy; raise ArithmeticError("the matrix is singular")' >invert.py
python3 invert.py
