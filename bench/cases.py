"""A workload's files: the model, made once, and the inputs that every runtime reads."""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.workloads import Feeds, Workload


@dataclass(frozen=True)
class Case:
    workload: Workload
    model: Path
    inputs: dict[str, Path]

    def feeds(self) -> Feeds:
        return {name: np.load(path) for name, path in self.inputs.items()}

    def arguments(self) -> list[str]:
        """The model and its inputs, as both `ge` and `bench.peers` take them."""
        return [str(self.model), *(f"--input={name}={path}" for name, path in self.inputs.items())]


def prepare(workload: Workload, folder: Path) -> Case:
    folder.mkdir(parents=True, exist_ok=True)
    model = folder / f"{workload.model or workload.name}.onnx"
    if not model.exists():
        print(f"making {model}", file=sys.stderr)
        unfinished = model.with_suffix(".unfinished")
        workload.make_model(unfinished)
        unfinished.rename(model)

    inputs = {}
    for name, array in workload.make_feeds(np.random.default_rng(0)).items():
        inputs[name] = folder / f"{workload.name}.{name}.npy"
        np.save(inputs[name], array)
    return Case(workload, model, inputs)
