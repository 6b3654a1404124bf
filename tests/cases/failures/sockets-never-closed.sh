#!/bin/bash
#SBATCH --mem=300M
# Descriptors run out with no file or segment involved.
# outcome: failed
# cause: kernel-limit
# says: ulimit -n
ulimit -n 256
python3 -c "import socket; clients = [socket.socket() for _ in range(1000)]"
