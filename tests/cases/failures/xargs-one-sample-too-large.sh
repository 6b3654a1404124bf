#!/bin/bash
#SBATCH --job-name=distances -c2 --mem=300M
# One sample of four needs a matrix larger than the job's memory, all at once. The script goes on.
# outcome: failed
# cause: oom-kill
# says: distances\.R
# says: --mem=
# never: --mem=(300|[12]?[0-9]?[0-9])M
# never: steadily
cat >distances.R <<'END'
n <- as.integer(commandArgs(TRUE)[1])
d <- matrix(1.5, n, n)
cat(n, sum(d), "\n")
END
printf '%s\n' 500 800 600 9000 | xargs -P2 -n1 Rscript distances.R >sums.txt
echo "$(wc -l <sums.txt) samples done"
