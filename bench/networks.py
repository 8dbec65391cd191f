"""Real networks as ONNX files. PyTorch is slow to import, so only making a file imports it."""

import shutil
from pathlib import Path


def download(path: Path, repository: str) -> None:
    from huggingface_hub import hf_hub_download

    shutil.copyfile(hf_hub_download(repository, "onnx/model.onnx"), path)


def timm_pretrained(path: Path, architecture: str, shape: tuple[int, ...]) -> None:
    import timm

    from bench.export import export

    export(timm.create_model(architecture, pretrained=True), shape, path)


def timm_random(path: Path, architecture: str, shape: tuple[int, ...]) -> None:
    import timm

    from bench.export import export, randomise

    export(randomise(timm.create_model(architecture), shape), shape, path)


def torchvision_random(path: Path, architecture: str, shape: tuple[int, ...]) -> None:
    import torchvision

    from bench.export import export, randomise

    export(randomise(torchvision.models.get_model(architecture), shape), shape, path)
