#!/bin/bash
#SBATCH --mem=100M -p spare
# The program is stuck until timeout ends it, so a longer timeout would not help.
# outcome: failed
# cause: hang
# says: the `timeout` command ended the wait
# never: more time
timeout 45 python3 -c 'import threading; threading.Event().wait()'
