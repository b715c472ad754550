"""How far a pretrained ResNet-18's outputs drift under each cubeMathType, on two products.

Needs: pip install torch safetensors huggingface_hub
The weights are timm/resnet18.a1_in1k from huggingface.co, or a .safetensors file given as the argument.
"""

import sys

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from pyaclnn.torch import emulate

MODES = {0: "KEEP_DTYPE", 1: "ALLOW_FP32_DOWN_PRECISION", 2: "USE_FP16", 3: "USE_HF32"}


def resnet18(weights: dict[str, Tensor], x: Tensor) -> Tensor:
    def conv_norm(x: Tensor, conv: str, norm: str, stride: int = 1) -> Tensor:
        kernel = weights[f"{conv}.weight"]
        mean, variance, scale, shift = (
            weights[f"{norm}.{p}"] for p in ("running_mean", "running_var", "weight", "bias")
        )
        x = functional.conv2d(x, kernel, stride=stride, padding=kernel.shape[-1] // 2)
        return functional.batch_norm(x, mean, variance, scale, shift)

    x = functional.max_pool2d(conv_norm(x, "conv1", "bn1", 2).relu(), 3, 2, 1)
    for block in (f"layer{layer}.{index}" for layer in range(1, 5) for index in range(2)):
        shrinks = f"{block}.downsample.0.weight" in weights
        inner = conv_norm(x, f"{block}.conv1", f"{block}.bn1", 2 if shrinks else 1).relu()
        shortcut = conv_norm(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if shrinks else x
        x = (conv_norm(inner, f"{block}.conv2", f"{block}.bn2") + shortcut).relu()
    return functional.linear(x.mean((2, 3)), weights["fc.weight"], weights["fc.bias"])


def synthetic_images(count: int) -> Tensor:
    """Seeded noise with more contrast at coarse scales, as photographs have."""
    generator = torch.Generator().manual_seed(0)
    layers = (torch.randn(count, 3, size, size, generator=generator) / size**0.25 for size in (4, 14, 56, 224))
    return torch.stack([functional.interpolate(layer, 224, mode="bicubic") for layer in layers]).sum(0)


@torch.no_grad()
def main() -> None:
    weights = load_file(sys.argv[1] if sys.argv[1:] else hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    images = synthetic_images(8)
    exact = resnet18({name: value.double() for name, value in weights.items()}, images.double())
    print(
        f"Drift of the logits from float64, on {len(images)} synthetic images (largest logit {exact.abs().max():.1f})"
    )
    print(f"{'product':18}{'cubeMathType':29}{'largest':>9}{'mean':>10}  same top class")
    for soc in ("Ascend910B3", "Ascend950PR_9599"):
        for mode, name in MODES.items():
            with emulate(soc, cube_math_type=mode):
                logits = resnet18(weights, images)
            drift, same = (logits - exact).abs(), int((logits.argmax(1) == exact.argmax(1)).sum())
            print(f"{soc:18}{mode} {name:27}{drift.max():9.1e}{drift.mean():10.1e}  {same} of {len(images)}")


if __name__ == "__main__":
    main()
