#!/bin/bash
#SBATCH --job-name=kriging --mem=900M -c2
# A watchdog kills the analysis at 200 MB, far below the job's limit.
# outcome: failed
# cause: killed
# says: watchdog\.py
# says: kriging\.R
# never: [Cc]ause: oom-kill
cat >watchdog.py <<'END'
import os, signal, sys, time
pid = int(sys.argv[1])
while int(open(f"/proc/{pid}/statm").read().split()[1]) * 4096 < 200e6:
    time.sleep(0.2)
os.kill(pid, signal.SIGKILL)
END
cat >kriging.R <<'END'
tiles <- list()
for (i in 1:40) {
  tiles[[i]] <- matrix(rnorm(1.5e6), 1000)
  Sys.sleep(0.05)
}
cat(sum(sapply(tiles, mean)), "\n")
END
Rscript kriging.R &
analysis=$!
python3 watchdog.py "$analysis" &
wait "$analysis"
