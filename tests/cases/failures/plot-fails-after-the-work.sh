#!/bin/bash
#SBATCH --mem=1G
# The work succeeds, and a small last program fails. Whether that matters is for the user to say.
# outcome: completed
# cause: warning
# says: hidden-failure
# says: no_such_plotter
# never: --mem=
echo 'print(sum(range(60_000_000)))' >simulate.py
echo 'import no_such_plotter' >plot.py
python3 simulate.py
python3 plot.py
echo finished
