"""The small graphs, which measure overhead and memory traffic rather than arithmetic."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

ROW_SUM_SHAPE = (1024, 2048)
LONG_CHAIN_SHAPE = (16,)
LONG_CHAIN_NODES = 10_000
LOOP_SHAPE = (8,)
LOOP_TRIPS = 10_000

Values = Sequence[onnx.ValueInfoProto]


def _floats(shape: Sequence[int], *names: str) -> list[onnx.ValueInfoProto]:
    return [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name in names]


def _scalar(name: str, element_type: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, element_type, ())


def _save(
    path: Path,
    nodes: Sequence[onnx.NodeProto],
    inputs: Values,
    outputs: Values,
    constants: Sequence[onnx.TensorProto],
) -> None:
    graph = helper.make_graph(nodes, path.stem, inputs, outputs, constants)
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model_gen_version(graph, opset_imports=opsets), path)


def row_sum(path: Path) -> None:
    """Nine element-wise ops on two large inputs, and the sum of each row."""
    nodes = [
        helper.make_node("Mul", ["a", "b"], ["product"]),
        helper.make_node("Add", ["product", "a"], ["shifted"]),
        helper.make_node("Relu", ["shifted"], ["positive"]),
        helper.make_node("Sub", ["a", "b"], ["difference"]),
        helper.make_node("Abs", ["difference"], ["distance"]),
        helper.make_node("Mul", ["distance", "half"], ["radius"]),
        helper.make_node("Sigmoid", ["b"], ["gate"]),
        helper.make_node("Mul", ["positive", "gate"], ["gated"]),
        helper.make_node("Add", ["gated", "radius"], ["terms"]),
        helper.make_node("ReduceSum", ["terms", "axes"], ["y"], keepdims=0),
    ]
    constants = [
        numpy_helper.from_array(np.array(0.5, np.float32), "half"),
        numpy_helper.from_array(np.array([1], np.int64), "axes"),
    ]
    inputs = _floats(ROW_SUM_SHAPE, "a", "b")
    _save(path, nodes, inputs, _floats(ROW_SUM_SHAPE[:1], "y"), constants)


def long_chain(path: Path) -> None:
    """Many nodes on a few floats. Abs and the input keep neighbouring constants from folding."""
    random = np.random.default_rng(0)
    nodes, constants = [], []
    last = "x"
    for i in range(LONG_CHAIN_NODES // 4):
        # Factors near 1 keep the values bounded, and let every node show in the result.
        factor = random.uniform(0.99, 1.01, LONG_CHAIN_SHAPE).astype(np.float32)
        offset = random.uniform(-1, 1, LONG_CHAIN_SHAPE).astype(np.float32)
        constants += [
            numpy_helper.from_array(factor, f"factor{i}"),
            numpy_helper.from_array(offset, f"offset{i}"),
        ]
        nodes += [
            helper.make_node("Mul", [last, f"factor{i}"], [f"scaled{i}"]),
            helper.make_node("Add", [f"scaled{i}", f"offset{i}"], [f"shifted{i}"]),
            helper.make_node("Abs", [f"shifted{i}"], [f"folded{i}"]),
            helper.make_node("Sub", [f"folded{i}", "x"], [f"y{i}"]),
        ]
        last = f"y{i}"
    _save(path, nodes, _floats(LONG_CHAIN_SHAPE, "x"), _floats(LONG_CHAIN_SHAPE, last), constants)


def loop(path: Path) -> None:
    """a = a * 0.5 + 1 on a few floats. The trip count is an input, so nothing can unroll it."""
    int64, boolean = onnx.TensorProto.INT64, onnx.TensorProto.BOOL
    body = helper.make_graph(
        [
            helper.make_node("Mul", ["a", "half"], ["halved"]),
            helper.make_node("Add", ["halved", "one"], ["next"]),
            helper.make_node("Identity", ["go"], ["go_on"]),
        ],
        "body",
        [_scalar("trip", int64), _scalar("go", boolean), *_floats(LOOP_SHAPE, "a")],
        [_scalar("go_on", boolean), *_floats(LOOP_SHAPE, "next")],
    )
    constants = [
        numpy_helper.from_array(np.array(0.5, np.float32), "half"),
        numpy_helper.from_array(np.array(1, np.float32), "one"),
        numpy_helper.from_array(np.array(True), "yes"),
    ]
    nodes = [helper.make_node("Loop", ["trips", "yes", "x"], ["y"], body=body)]
    inputs = [_scalar("trips", int64), *_floats(LOOP_SHAPE, "x")]
    _save(path, nodes, inputs, _floats(LOOP_SHAPE, "y"), constants)
