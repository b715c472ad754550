"""Programs for torchrun, each compared with one CPU process that has the whole batch."""

import copy
import os
import sys

import torch
import torch.distributed as dist
import torch_npu
from torch import nn
from torch.distributed.fsdp import fully_shard
from torch_npu.utils.syncbatchnorm import SyncBatchNorm

RANK, SIZE = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])


def assert_close(got, want):
    got = got.full_tensor() if hasattr(got, "full_tensor") else got
    torch.testing.assert_close(got.detach().cpu(), want.detach(), rtol=1e-4, atol=1e-5)


def train(model, spread):
    x = torch.randn(SIZE, 4, 6)
    moved = spread(copy.deepcopy(model).npu())
    for network, batch in (moved, x[RANK].npu()), (model, x.flatten(0, 1)):
        optimizer = torch.optim.SGD(network.parameters(), lr=0.1)
        for _ in range(2):
            optimizer.zero_grad()
            network(batch).sin().mean().backward()
            optimizer.step()
    for got, want in zip(moved.state_dict().values(), model.state_dict().values(), strict=True):
        assert_close(got, want)


def ddp_with_sync_batch_norm():
    model = nn.Sequential(nn.Linear(6, 5), nn.BatchNorm1d(5), nn.Linear(5, 3))
    train(model, lambda own: nn.parallel.DistributedDataParallel(nn.SyncBatchNorm.convert_sync_batchnorm(own), [RANK]))


def sharded():
    train(nn.Sequential(nn.Linear(6, 5), nn.Tanh(), nn.Linear(5, 3)), fully_shard)


def torch_npus_own_sync_batch_norm():
    x, model = torch.randn(SIZE, 2, 3, 4, 4) + 1, nn.BatchNorm2d(3)
    state = [tensor.npu() for tensor in (model.weight, model.bias, model.running_mean, model.running_var)]
    got = SyncBatchNorm.apply(x[RANK].npu(), *state, model.eps, model.momentum, None, SIZE)
    assert_close(got, model(x.flatten(0, 1)).view_as(x)[RANK])
    assert_close(state[-1], model.running_var)


def ring():
    x, out = torch.full([5], float(RANK)).npu(), torch.zeros(5).npu()
    calls = [dist.P2POp(dist.isend, x, (RANK + 1) % SIZE), dist.P2POp(dist.irecv, out, (RANK - 1) % SIZE)]
    for work in dist.batch_isend_irecv(calls):
        work.wait()
    assert out.tolist() == [(RANK - 1) % SIZE] * 5


def captured():
    x, graph = torch.ones(3).npu(), torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        dist.all_reduce(x)
    for _ in range(3):
        graph.replay()
    assert x.tolist() == [SIZE**3] * 3


def larger_than_the_host():
    """For a dry run."""
    dist.all_gather_object(names := [None] * SIZE, "rank" * (RANK + 1))
    dist.broadcast_object_list(settings := [RANK, "x" * RANK])
    assert names == ["rank", "rankrank"] and settings == [0, ""]
    with torch.device("npu"):
        nn.parallel.DistributedDataParallel(nn.Linear(3, 3))
        model = nn.Sequential(*(fully_shard(nn.Linear(2**15, 2**15)) for _ in range(8)))
    fully_shard(model)(torch.ones(2, 2**15).npu()).sum().backward()


def mismatch():
    dist.all_reduce(x := torch.ones(3 + RANK).npu())
    print(x.cpu())


torch_npu.npu.set_device(RANK)
dist.init_process_group("hccl")
for name in sys.argv[1:]:
    torch.manual_seed(0)
    globals()[name]()
dist.destroy_process_group()
