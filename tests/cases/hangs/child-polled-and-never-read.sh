#!/bin/bash
#SBATCH --mem=100M
# The parent asks again and again whether its child has ended, and reads its output only then.
# cancel: hung
# outcome: cancelled
# cause: hang
# says: communicate
cat >drive.py <<'END'
import subprocess, time
child = subprocess.Popen("seq 5000000; echo done", shell=True, stdout=subprocess.PIPE)
while child.poll() is None:
    time.sleep(1)
print(child.stdout.read())
END
python3 drive.py
