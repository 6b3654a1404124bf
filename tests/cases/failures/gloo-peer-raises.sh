#!/bin/bash
#SBATCH -p both -N2 --ntasks-per-node=1 --mem=500M
# Rank 1 raises an error, and rank 0 then complains that its peer has gone.
# outcome: failed
# cause: program-error
# says: loss is nan
# never: by peer
cat >train.py <<'END'
import os
import torch, torch.distributed as dist
rank = int(os.environ["SLURM_PROCID"])
dist.init_process_group("gloo", init_method="tcp://10.77.0.1:23456", rank=rank, world_size=2)
if rank == 1:
    raise ValueError("loss is nan")
dist.all_reduce(torch.ones(1))
END
GLOO_SOCKET_IFNAME=eth0 srun python3 train.py
