#!/bin/bash
#SBATCH --job-name=deseq --mem=400M
# An R package is not installed. The script then fails to pack the results that were never written.
# outcome: failed
# cause: program-error|cannot-start
# says: there is no package called
# says: DESeq2
# never: unlink-race
cat >expression.R <<'END'
message("reading counts")
counts <- matrix(rpois(600000, 20), ncol = 6)
library(DESeq2)
dir.create("tables")
write.csv(estimateSizeFactorsForMatrix(counts), "tables/factors.csv")
END
Rscript --vanilla expression.R
sleep 2
tar czf tables.tar.gz tables
