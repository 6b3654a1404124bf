#!/bin/bash
#SBATCH --job-name=blast --mem=500M
# A driver forks once for each of 400 queries and reaches the limit on the user's processes.
# outcome: failed
# cause: kernel-limit
# says: ulimit -u
# says: run_queries\.pl
cat >run_queries.pl <<'END'
use strict;
for my $query (1 .. 400) {
    my $pid = fork // die "cannot start query $query: $!\n";
    if (!$pid) { sleep 2; exit 0 }
}
1 while wait > 0;
END
ulimit -u 150
perl run_queries.pl 2>&1
