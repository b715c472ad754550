"""An ordinary DistributedDataParallel program, which fits a small network to a sine.

Run it with: pyaclnn run -- torchrun --nproc-per-node 2 examples/train_distributed.py [STEPS]
"""

import hashlib
import os
import sys

import torch
import torch.distributed as dist
import torch_npu
from torch import nn

steps, device = int(sys.argv[1]) if sys.argv[1:] else 100, int(os.environ["LOCAL_RANK"])
torch_npu.npu.set_device(device)
dist.init_process_group("hccl")
rank, ranks = dist.get_rank(), dist.get_world_size()

torch.manual_seed(0)
network = nn.Sequential(nn.Linear(1, 32), nn.Tanh(), nn.Linear(32, 1)).to("npu")
model = nn.parallel.DistributedDataParallel(network, device_ids=[device])
optimizer = torch.optim.AdamW(model.parameters(), lr=0.05)
x = (torch.arange(-48, 48) / 16)[rank::ranks, None].to("npu")  # each rank has a share of the data
for _ in range(steps):
    optimizer.zero_grad()
    loss = (model(x) - x.sin()).square().mean()
    loss.backward()
    optimizer.step()

mean_loss = loss.detach() / ranks
dist.all_reduce(mean_loss)
weights = nn.utils.parameters_to_vector(model.parameters()).detach().cpu()
if rank == 0:
    digest = hashlib.sha256(repr(weights.tolist()).encode()).hexdigest()[:12]
    print(f"{ranks} ranks: loss {mean_loss.item():.3f}, weights {digest}")
dist.destroy_process_group()
