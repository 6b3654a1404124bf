#!/bin/bash
#SBATCH --mem=100M
# The first command of a long pipe is missing, and has exited before the shell has forked the last.
# outcome: failed
# cause: cannot-start
# says: samtools2
samtools2 view in.bam | cut -f3 | sed s/chr// | tr _ . | sort | uniq -c | sort -n | awk '$1 > 1' |
	cut -c1-80 | tr -s ' ' | sed 1d | gzip >counts.gz
echo "counted"
