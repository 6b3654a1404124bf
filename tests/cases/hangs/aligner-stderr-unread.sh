#!/bin/bash
#SBATCH -t 1 --mem=150M -p spare
# A wrapper reads only the aligner's stdout, so the aligner blocks once its warnings fill the stderr pipe.
# outcome: cancelled
# cause: hang
# says: pipe
# says: perl|align\.pl
cat > align.pl <<'END'
$| = 1;
for my $i (1 .. 50000) {
    print STDERR "note: read_$i has low mapping quality, trying a shorter seed\n";
    print "read_$i\tchr1\t", $i * 37, "\n";
}
END
cat > wrapper.py <<'END'
import subprocess
p = subprocess.Popen(["perl", "align.pl"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
for n, line in enumerate(p.stdout, 1):
    if n % 250 == 0:
        print(n, "reads aligned", flush=True)
p.wait()
END
python3 wrapper.py
