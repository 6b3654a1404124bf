#!/bin/bash
#SBATCH --mem=300M
# The work is a pipe of tools, with a missing module command before it and a failed tidy-up after.
# outcome: completed
# cause: none
module load coreutils
nvidia-smi
seq 300000 | sort -r | awk '{ sum += $1 } END { print sum }' >sum.txt
rm old-*.log
echo finished
