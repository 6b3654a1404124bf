#!/bin/bash
#SBATCH --mem=150M -J viewer
# A notebook-like server answers one visit, then waits for its user until it is cancelled.
# cancel: 45
# outcome: cancelled
# cause: none
# never: \bhung\b|deadlock
port=$((20000 + 10 * SLURM_JOB_ID))
echo '<h1>Run 14</h1>' > index.html
echo "Forward port $port from $(hostname), then open http://localhost:$port/"
(sleep 8; curl -s --noproxy '*' -o /dev/null "http://127.0.0.1:$port/") &
python3 -u -m http.server --bind 127.0.0.1 "$port"
