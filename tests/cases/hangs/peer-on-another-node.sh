#!/bin/bash
#SBATCH -p both -N2 -n2 --mem=100M
# Rank 0 waits for an answer from rank 1, which waits for a FIFO that nobody opens.
# cancel: hung
# outcome: cancelled
# cause: hang
# says: rank 0, pid \d+\) on node1 waits for data from 10\.77\.0\.2:\d+, whose other end is serve\.py \(rank 1, pid \d+\) on node2, which waits for another process to open the FIFO \S+/results
mkfifo results
cat >serve.py <<'END'
import os, socket, time
port = 20000 + 10 * int(os.environ["SLURM_JOB_ID"])
if os.environ["SLURM_PROCID"] == "1":
    connection, _ = socket.create_server(("", port)).accept()
    connection.sendall(open("results", "rb").read())
while True:
    try:
        print(socket.create_connection(("node2", port)).recv(100))
        break
    except ConnectionRefusedError:
        time.sleep(0.1)
END
srun python3 serve.py
