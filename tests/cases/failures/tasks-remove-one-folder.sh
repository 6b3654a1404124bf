#!/bin/bash
#SBATCH --job-name=tiles -n2 --mem=400M
# Two tasks share a staging folder, and each removes it when it ends. The slower one finds it gone.
# outcome: failed
# cause: unlink-race
# says: staging
cat >mosaic.sh <<'END'
set -e
mkdir -p staging
seq 200000 >"staging/tile$SLURM_PROCID"
mv "staging/tile$SLURM_PROCID" .
sleep $((1 + 2 * SLURM_PROCID))
rmdir staging
gzip "tile$SLURM_PROCID"
END
srun bash mosaic.sh
