"""From a PyTorch module to an ONNX file whose output is worth checking."""

from pathlib import Path

import torch
from torch import nn

CALIBRATION_BATCH = 8
LEAST_SENSITIVITY = 1e-2  # a hundred times the tolerance of the check


@torch.no_grad()
def randomise(module: nn.Module, shape: tuple[int, ...]) -> nn.Module:
    """Gives it distinct, seeded weights under which activations neither vanish nor explode."""
    torch.manual_seed(0)
    for name, parameter in module.named_parameters():
        if name.endswith("bias"):
            parameter.normal_(0, 0.1)
        elif parameter.squeeze().ndim == 1:  # the scale of a normalisation or of a branch
            parameter.uniform_(0.4, 0.8)
        else:
            nn.init.kaiming_normal_(parameter)

    module.eval()
    for layer in module.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1  # the statistics become those of the one batch below
            layer.train()
    module(torch.randn(CALIBRATION_BATCH, *shape[1:]))
    return module


@torch.no_grad()
def export(module: nn.Module, shape: tuple[int, ...], path: Path) -> None:
    module.eval()
    image = torch.randn(shape)
    first, second = module(image), module(torch.randn(shape))
    if not (first - second).norm() > LEAST_SENSITIVITY * first.norm():
        raise ValueError(f"the output of {path.stem} hardly depends on its input")
    torch.onnx.export(
        module,
        (image,),
        path,
        input_names=["x"],
        output_names=["y"],
        opset_version=18,
        external_data=False,
        verbose=False,
    )
