"""An ordinary torch_npu program, which learns to tell stripes from bars.

Run it with: pyaclnn run -- python examples/train_on_npu.py
"""

import torch
import torch_npu
from torch import nn

torch.manual_seed(0)
labels = torch.arange(32) % 2
stripes = torch.randn(32, 1, 12, 1).expand(-1, -1, -1, 12)
images = torch.where(labels.view(-1, 1, 1, 1) == 0, stripes, stripes.mT)

model = nn.Sequential(nn.Conv2d(1, 8, 3), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 2)).to("npu")
images, labels = images.to("npu"), labels.to("npu")
criterion, optimizer = nn.CrossEntropyLoss(), torch.optim.AdamW(model.parameters(), lr=0.05)
for _ in range(40):
    optimizer.zero_grad()
    criterion(model(images), labels).backward()
    optimizer.step()

right = (model(images).argmax(1) == labels).sum().item()
print(f"{right} of {len(labels)} right on {torch_npu.npu.get_device_name()}")
