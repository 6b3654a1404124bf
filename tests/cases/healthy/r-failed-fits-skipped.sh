#!/bin/bash
#SBATCH --job-name=bootstrap --mem=500M -c2
# Some fits fail inside try and print errors. An optional package is missing. The analysis finishes.
# outcome: completed
# cause: none
cat >bootstrap.R <<'END'
if (!require(data.table2)) message("using base R")
fit <- function(seed) {
  set.seed(seed)
  x <- 1:200
  y <- 3 * exp(0.01 * x) + rnorm(200)
  try(coef(nls(y ~ a * exp(b * x), start = list(a = if (seed %% 100) 2 else 0, b = 0.012))))
}
fits <- parallel::mclapply(1:400, fit, mc.cores = 2)
good <- Filter(is.numeric, fits)
cat(length(good), "fits:", colMeans(do.call(rbind, good)), "\n")
END
Rscript bootstrap.R
