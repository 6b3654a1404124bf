#!/bin/bash
#SBATCH --job-name=motifs -c2 --mem=300M
# grep finds nothing in most files, so xargs returns 123. A test checks that bad input is refused. The counts are written.
# outcome: completed
# cause: none
cat >gc_content.pl <<'END'
while (<>) {
    die "not a DNA sequence at line $.\n" unless /^[ACGT]+$/;
    $gc += tr/GC//;
    $all += length() - 1;
}
printf "GC %.3f\n", $gc / $all;
END
if echo "not dna" | perl gc_content.pl; then
	echo "the self-test accepted bad input" >&2
	exit 1
fi
for sample in 1 2 3 4; do
	perl -e 'print map((qw(A C G T))[rand 4], 1 .. 60), "\n" for 1 .. 40000' >"sample$sample.seq"
done
echo TTAGGGTTAGGGTTAGGGTTAGGG >>sample3.seq
printf '%s\n' sample?.seq | xargs -P2 -n1 grep -Hc TTAGGGTTAGGGTTAGGG >telomeres.txt
echo "xargs returned $?"
perl gc_content.pl sample?.seq | cat - telomeres.txt
