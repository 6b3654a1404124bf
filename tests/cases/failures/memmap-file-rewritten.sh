#!/bin/bash
#SBATCH --job-name=embed -c2 --mem=500M
# A second program saves a smaller array over the file that the first still has mapped.
# outcome: failed
# cause: crash
# says: SIGBUS
# says: features\.npy
# never: shm-full
# never: --mem=
python3 -c "import numpy; numpy.save('features.npy', numpy.ones((4000, 1000)))"
cat >score.py <<'END'
import time, numpy
features = numpy.load("features.npy", mmap_mode="r")
open("scoring.started", "w").close()
for epoch in range(40):
    print(epoch, features[2000:].sum(), flush=True)
    time.sleep(0.2)
END
python3 score.py >score.log &
scorer=$!
until [ -e scoring.started ]; do sleep 0.5; done
python3 -c "import numpy; numpy.save('features.npy', numpy.ones((10, 1000)))"
wait "$scorer"
