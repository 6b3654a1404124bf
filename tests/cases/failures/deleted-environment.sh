#!/bin/bash
#SBATCH --job-name=segment --mem=300M
# The program's first line names the Python of an environment that has since been deleted.
# outcome: failed
# cause: cannot-start
# says: segment_cells|envs/imaging/bin/python
# says: interpreter|envs/imaging/bin/python
# never: --mem=
mkdir -p bin masks
cat >bin/segment_cells <<'END'
#!/opt/miniconda3/envs/imaging/bin/python
print("segmenting")
END
chmod +x bin/segment_cells
export PATH=$PWD/bin:$PATH
date
segment_cells --out masks
