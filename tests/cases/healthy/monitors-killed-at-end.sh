#!/bin/bash
#SBATCH --job-name=eigen --mem=500M -c2
# Two monitors run beside the work and are killed when it ends. A third is not installed.
# outcome: completed
# cause: none
cat >spectrum.py <<'END'
import numpy
for trial in range(6):
    m = numpy.random.rand(700, 700)
    print(numpy.linalg.eigvalsh(m + m.T)[-1], flush=True)
END
touch spectrum.log
nvidia-smi --query-gpu=memory.used --format=csv -l 1 >gpu.csv &
while true; do grep MemAvailable /proc/meminfo; sleep 1; done >memory.log &
sampler=$!
tail -f spectrum.log &
follower=$!
python3 spectrum.py >>spectrum.log
kill "$sampler"
kill -9 "$follower"
wait
echo "done"
