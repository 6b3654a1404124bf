#!/bin/bash
#SBATCH --mem=300M
# The script gives up and says why. Its monitor ends after those words, and before the script.
# outcome: failed
# cause: program-error
# says: no sample S7
python3 -c 'import time; time.sleep(100)' &
trap 'kill $!; wait' EXIT
grep -q S7 /etc/passwd || { echo "ERROR: no sample S7 in the sheet" >&2; exit 2; }
