#!/bin/bash
#SBATCH --job-name=climatology -c2 --mem=900M
# One task raises on its first try and succeeds on its second. The cluster then shuts its workers down.
# outcome: completed
# cause: none
cat >climatology.py <<'END'
import os, numpy
from distributed import Client, LocalCluster

def yearly_mean(year):
    if year == 2003 and not os.path.exists("recalled"):
        open("recalled", "w").close()
        raise OSError(5, "Input/output error", "tas_2003.nc")
    return float(numpy.random.rand(3_000_000).mean())

if __name__ == "__main__":
    with LocalCluster(host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None,
                      memory_limit=0) as cluster, Client(cluster) as client:
        means = client.gather(client.map(yearly_mean, range(2000, 2012), retries=2))
    print(len(means), "years, mean", sum(means) / len(means))
END
python3 climatology.py
