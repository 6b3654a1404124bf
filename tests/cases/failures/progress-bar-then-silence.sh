#!/bin/bash
#SBATCH --mem=300M
# It exits with 1, and has written only a warning and a progress bar.
# outcome: failed
# cause: none
# says: fit\.py
# never: it/s|Warning
cat >fit.py <<'END'
import sys, warnings
warnings.warn("this option is going away")
for n in range(50):
    print(f"\r{2 * n}%|####      | {n}/50 [00:01<00:01, 31.4it/s]", end="", file=sys.stderr)
sys.exit(1)
END
python3 fit.py
