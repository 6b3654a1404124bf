#!/bin/bash
#SBATCH --job-name=subsample --mem=300M -c2
# head closes a busy pipe on purpose, and cmp, diff and grep answer no. Every result is written.
# outcome: completed
# cause: none
mkdir qc
awk 'BEGIN { for (i = 0; i < 1200000; i++) printf "read%d\t%d\n", i, rand() * 60 }' | gzip -1 >reads.tsv.gz
mkdir qc
zcat reads.tsv.gz | perl -ane 'print if $F[1] >= 30' | head -n 400000 >qc/good.tsv
zcat reads.tsv.gz | sort -k2,2nr -S 64M | head -n 5 >qc/best.tsv
cmp -s qc/good.tsv qc/best.tsv || echo "the two selections differ"
diff qc/best.tsv qc/previous.tsv >/dev/null || cp qc/best.tsv qc/previous.tsv
echo "adapters left: $(zgrep -c AGATCGGAAG reads.tsv.gz)"
wc -l qc/*.tsv
