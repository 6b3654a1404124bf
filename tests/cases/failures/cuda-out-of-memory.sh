#!/bin/bash
#SBATCH --mem=300M
# The words are PyTorch's own. More memory for the job is the wrong advice.
# outcome: failed
# cause: program-error
# says: GPU's own memory
# never: --mem=
echo 'raise RuntimeError("CUDA out of memory. Tried to allocate 20.00 GiB")' >train.py
python3 train.py 2>&1 | tee train.log
