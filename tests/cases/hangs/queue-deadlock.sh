#!/bin/bash
#SBATCH -t 1 --mem=300M
# The parent waits for a child, which waits for the parent to empty a pipe.
# outcome: cancelled
# cause: hang
# says: time limit
# says: pipe
# never: scancel
python3 - <<'END'
import multiprocessing
queue = multiprocessing.Queue()
child = multiprocessing.Process(target=queue.put, args=(b"x" * 10_000_000,))
child.start()
child.join()
END
