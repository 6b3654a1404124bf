#!/bin/bash
#SBATCH --mem=250M -c2
# A worker is OOM-killed. The pool replaces it, and waits for the lost result for ever.
# cancel: hung
# outcome: failed
# cause: oom-kill
# says: idle|no CPU|hung
python3 - <<'END'
import multiprocessing
def work(n):
    return len(b"x" * ((400 if n == 3 else 10) << 20))
with multiprocessing.Pool(2) as pool:
    print(pool.map(work, range(8), chunksize=1))
END
