#!/bin/bash
#SBATCH --job-name=mcmc --mem=300M
# The sampler is still at work when timeout ends it, so there are no results.
# outcome: failed
# cause: killed
# says: timeout
# says: sampler\.pl
# never: --mem=
set -e
cat >sampler.pl <<'END'
use strict;
my ($x, $sum, $steps) = (0, 0, 200_000_000);
for (1 .. $steps) {
    my $y = $x + rand() - 0.5;
    $x = $y if rand() < exp(($x * $x - $y * $y) / 2);
    $sum += $x;
}
print $sum / $steps, "\n";
END
timeout 3 perl sampler.pl >posterior.txt
cat posterior.txt
