#!/bin/bash
#SBATCH --mem=200M
# The program and its forked worker deadlock, so both commands that feed it fill their pipes.
# cancel: hung
# outcome: cancelled
# cause: hang
# says: Look for a lock that is never released
# never: communicate
cat >count.py <<'END'
import multiprocessing, sys
index = open(sys.argv[1])
lock = multiprocessing.Lock()
lock.acquire()
multiprocessing.Process(target=lock.acquire).start()
lock.acquire()
END
seq 5000000 | python3 count.py <(seq 5000000)
