#!/bin/bash
#SBATCH --mem=100M -t 1 -p spare
# It only keeps its allocation, for its user to log in to.
# outcome: cancelled
# cause: none
# says: hit its time limit
sleep infinity
