#!/bin/bash
#SBATCH --mem=400M -c2
# The worker does nearly all the work and fails. Its parent never looks at the status.
# outcome: failed
# cause: program-error
# says: ZeroDivisionError
cat >average.py <<'END'
import multiprocessing
def work():
    print(sum(range(30_000_000)) / 0)
worker = multiprocessing.Process(target=work)
worker.start()
worker.join()
END
python3 average.py
