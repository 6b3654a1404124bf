#!/bin/bash
#SBATCH --job-name=dock -n2 --mem=300M
# The program lost its execute bit when it was copied, so no task can start.
# outcome: failed
# cause: cannot-start
# says: run_docking
# says: [Pp]ermission|chmod
# never: --mem=
cat >docking.txt <<'END'
#!/bin/sh
echo "docking ligand $SLURM_PROCID"
END
cp docking.txt run_docking
mkdir -p poses
srun ./run_docking
status=$?
rmdir poses
exit "$status"
