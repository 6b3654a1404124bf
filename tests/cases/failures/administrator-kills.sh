#!/bin/bash
#SBATCH --mem=400M
# Root kills the program from outside the job.
# lab: (until [ -s pid ]; do sleep 0.1; done; kill -9 "$(cat pid)") >/dev/null 2>&1 &
# outcome: failed
# cause: killed
# says: administrator
# says: 1[01][0-9] MiB
cat >hold.py <<'END'
import os, signal
table = b"x" * (100 << 20)
with open("pid", "w") as file:
    file.write(str(os.getpid()))
signal.pause()
END
python3 hold.py
echo finished
