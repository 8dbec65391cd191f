"""The floor: the operations of the direct algorithm, at the machine's peak."""

import math
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import onnx
from onnx import helper

from bench import oracle
from bench.cases import Case

PRODUCTS = ("Conv", "Gemm", "MatMul")


def measure_peak(threads: int) -> float:
    """In GFLOP/s of float32, with a process for each thread."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "peak")
        source = Path(__file__).with_name("peak.c")
        flags = ["-O2", "-march=native", "-ffp-contract=fast"]
        subprocess.run(["cc", *flags, source, "-o", program], check=True)
        processes = [subprocess.Popen([program], stdout=subprocess.PIPE) for _ in range(threads)]
        return sum(float(process.communicate()[0]) for process in processes)


def _terms_per_result(node: onnx.NodeProto, weights: Sequence[int]) -> int:
    if node.op_type == "Conv":
        return math.prod(weights[1:])
    transposed = any(attribute.name == "transB" and attribute.i for attribute in node.attribute)
    return weights[-1] if transposed or len(weights) == 1 else weights[-2]


def count_flops(case: Case) -> int:
    """Two for each multiply-add of a convolution or matrix product; the rest is free."""
    model = onnx.load(case.model)
    graph = model.graph
    products = [node for node in graph.node if node.op_type in PRODUCTS]

    # Shapes may depend on the inputs, so ask a run for them.
    for value in {name for node in products for name in (node.input[1], node.output[0])}:
        shape = f"shape of {value}"
        graph.node.append(helper.make_node("Shape", [value], [shape]))
        graph.output.append(helper.make_tensor_value_info(shape, onnx.TensorProto.INT64, None))
    outputs = oracle.evaluate(model.SerializeToString(), case.feeds())

    def shape_of(value: str) -> list[int]:
        return [int(size) for size in outputs[f"shape of {value}"]]

    return sum(
        2 * math.prod(shape_of(node.output[0])) * _terms_per_result(node, shape_of(node.input[1]))
        for node in products
    )
