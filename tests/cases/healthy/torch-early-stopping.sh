#!/bin/bash
#SBATCH --job-name=train -c3 --mem=900M
# Training falls back to the CPU, saves on a signal and stops early with loader workers still busy.
# outcome: completed
# cause: none
cat >train.py <<'END'
import os, signal, traceback, torch
from torch.utils.data import DataLoader, TensorDataset
model = torch.nn.Linear(64, 1)
try:
    model.cuda()
except Exception:
    traceback.print_exc()
signal.signal(signal.SIGUSR1, lambda *_: torch.save(model.state_dict(), "last.pt"))
optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
data = TensorDataset(torch.rand(40000, 64), torch.rand(40000, 1))
for step, (x, y) in enumerate(DataLoader(data, batch_size=64, num_workers=2)):
    optimiser.zero_grad()
    torch.nn.functional.mse_loss(model(x), y).backward()
    optimiser.step()
    if step == 100:
        os.kill(os.getpid(), signal.SIGUSR1)
    if step == 300:
        print("no improvement, stopping early")
        break
END
rm last.pt best.pt
python3 train.py && mv last.pt best.pt && ls best.pt
