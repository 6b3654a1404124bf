#!/bin/bash
#SBATCH --mem=100M
# The server of the filesystem with its input has died. Not even SIGKILL ends the wait, so Slurm
# gives the job up and drains the node.
# lab: mkdir /run/archive; { echo; sleep infinity; } | ../dead_fuse /run/archive >fuse.log & until grep -q dead fuse.log; do sleep 0.1; done; stat /run/archive/first & until grep -q waiting fuse.log; do sleep 0.1; done
# cancel: hung
# outcome: cancelled
# cause: hang
# says: /run/archive/data/input\.txt, on the fuse filesystem /run/archive \(from dead\)
# says: administrators
python3 -c 'print(open("/run/archive/data/input.txt").read())'
