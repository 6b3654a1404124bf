#!/bin/bash
#SBATCH --job-name=fetch --mem=500M
# A thread for each of 600 files runs into the limit on the user's processes.
# outcome: failed
# cause: kernel-limit
# says: ulimit -u
# says: read_stations\.py
ulimit -u 200
cat >read_stations.py <<'END'
import time
from concurrent.futures import ThreadPoolExecutor

def read(station):
    time.sleep(2)
    return station

with ThreadPoolExecutor(max_workers=600) as pool:
    print(sum(pool.map(read, range(600))))
END
python3 read_stations.py
