"""A PyTorch DataLoader's workers hand over batches, by both of its ways of sharing."""

import torch
from torch.utils.data import DataLoader, TensorDataset

if __name__ == "__main__":
    images = TensorDataset(torch.ones(1024, 3, 64, 64))
    for strategy in ("file_descriptor", "file_system"):
        torch.multiprocessing.set_sharing_strategy(strategy)
        for epoch in range(2):
            assert sum(len(batch) for (batch,) in DataLoader(images, batch_size=8, num_workers=2)) == len(images)
