#!/bin/bash
#SBATCH --mem=300M
# The script finds its input missing, says so, and kills its monitor on the way out.
# outcome: failed
# cause: program-error
# says: reads\.fastq is missing
sleep 100 &
trap 'kill $!' EXIT
test -e reads.fastq || { echo "ERROR: reads.fastq is missing" >&2; exit 1; }
