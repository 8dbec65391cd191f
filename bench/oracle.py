"""The right answer for a file: ONNX Runtime's, with optimisation off."""

from typing import Any

import onnxruntime
from numpy.typing import NDArray

from bench.workloads import Feeds


def evaluate(model: bytes, feeds: Feeds) -> dict[str, NDArray[Any]]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, feeds), strict=True))
