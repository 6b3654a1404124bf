#!/bin/bash
#SBATCH --mem=100M
# A step waits for a file lock that another process of the job holds, until the user gives up.
# cancel: hung
# outcome: cancelled
# cause: hang
# says: db\.lock
# never: time limit
flock db.lock sleep 600 &
sleep 1
flock db.lock echo got it
