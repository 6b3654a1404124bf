#!/bin/bash
#SBATCH --job-name=ddp -c2 --mem=950M
# Rank 1 gets a batch of the wrong width. Its peer loses the connection, and the launcher prints a long summary.
# outcome: failed
# cause: program-error
# says: shapes cannot be multiplied
# says: [Rr]ank 1
# says: finetune\.py
# never: --mem=
cat >finetune.py <<'END'
import sys, torch, torch.distributed as dist
dist.init_process_group("gloo")
model = torch.nn.Linear(32, 4)
for step in range(20):
    print(f"\r{step * 5:3d}%|{'#' * step:20}| {step}/20", end="", file=sys.stderr, flush=True)
    width = 31 if (dist.get_rank(), step) == (1, 12) else 32
    model(torch.rand(8, width)).sum().backward()
    dist.all_reduce(model.weight.grad)
END
export GLOO_SOCKET_IFNAME=lo
python3 -m torch.distributed.run --nproc_per_node=2 --master_port=29611 --monitor_interval=1 \
	--redirects=1 --tee=1 finetune.py
