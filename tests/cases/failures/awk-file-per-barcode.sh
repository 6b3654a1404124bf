#!/bin/bash
#SBATCH --job-name=demux --mem=300M
# awk keeps a file open for each of 3000 barcodes and runs out of descriptors. The script goes on.
# outcome: failed
# cause: kernel-limit
# says: ulimit -n
# says: awk
# never: --mem=
ulimit -Sn 1024
mkdir cells
perl -e 'printf "BC%04d\tACGT\n", $_ / 100 for 0 .. 299999' | gzip >reads.tsv.gz
zcat reads.tsv.gz | awk '{ print $2 > ("cells/" $1 ".txt") }'
echo "wrote $(find cells -type f | wc -l) cells"
