#!/bin/bash
#SBATCH --mem=300M
# The node cannot look up the host.
# outcome: failed
# cause: program-error
# says: login node
python3 -c "import urllib.request; urllib.request.urlopen('http://data.invalid/weights.bin')"
