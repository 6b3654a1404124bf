#!/bin/bash
#SBATCH --job-name=variants -c2 --mem=300M
# A Perl filter dies on a short line in one of three files. make finishes the others and then fails.
# outcome: failed
# cause: program-error
# says: expected 3 columns
# says: filter_sites\.pl
# never: --mem=
for chr in 1 2 3; do
	seq 400000 | awk -v chr="$chr" '{ print "chr" chr, $1, $1 % 60 }' >"chr$chr.sites"
done
echo "chr2 400001" >>chr2.sites
cat >filter_sites.pl <<'END'
while (<>) {
    my @field = split;
    die "$ARGV: expected 3 columns, got " . @field unless @field == 3;
    print if $field[2] >= 30;
}
END
cat >Makefile <<'END'
.RECIPEPREFIX = >
.DELETE_ON_ERROR:
merged.txt: chr1.kept chr2.kept chr3.kept
> cat $^ >$@
%.kept: %.sites
> perl filter_sites.pl $< >$@
END
make -k -j2
