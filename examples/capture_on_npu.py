"""Captures a small network as a graph on the "npu" device, and replays it on new inputs."""

import torch
import torch_npu
from torch import nn


def main() -> None:
    model = nn.Sequential(nn.Linear(8, 16), nn.ReLU(), nn.Linear(16, 2)).to("npu").requires_grad_(False)
    x = torch.zeros(4, 8, device="npu")
    graph = torch_npu.npu.NPUGraph()
    with torch_npu.npu.graph(graph):
        y = model(x)

    same = 0
    for _ in range(3):
        x.copy_(torch.randn(4, 8))  # a graph keeps its addresses, so new inputs go into the old tensor
        graph.replay()
        same += torch.equal(y, model(x))
    print(f"{same} of 3 replays gave the bits of an eager run")


if __name__ == "__main__":
    main()
