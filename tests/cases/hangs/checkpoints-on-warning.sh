#!/bin/bash
#SBATCH --mem=100M -t 2 --signal=TERM@70 -p spare
# The program saves its work when it is warned, and the script expects that.
# outcome: completed
# cause: none
srun python3 -c '
import signal, sys, time
signal.signal(signal.SIGTERM, lambda *_: sys.exit(85))
while True:
    print("step done", flush=True)
    time.sleep(0.1)'
[ $? -eq 85 ] && echo "continue from the checkpoint"
