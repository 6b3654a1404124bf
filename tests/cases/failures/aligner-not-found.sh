#!/bin/bash
#SBATCH --job-name=align --mem=300M
# The aligner's module was not loaded. The rest of the pipe runs on empty input and succeeds.
# outcome: failed
# cause: cannot-start
# says: bwa-mem2
# never: --mem=
printf '>chr1\nACGTACGTTAGC\n' >ref.fa
printf '@r1\nACGTACGT\n+\nIIIIIIII\n' >reads.fq
bwa-mem2 mem -t 1 ref.fa reads.fq | awk '$5 >= 30' | gzip >aligned.sam.gz
echo "alignment done"
