"""Times one peer on one model. It takes the arguments of `ge bench` and answers in its JSON."""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

WARM_UP_SHARE = 0.2

Run = Callable[[], object]


def onnx_runtime(model: str, feeds: dict[str, NDArray[Any]], threads: int) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return lambda: session.run(None, feeds)


def openvino(model: str, feeds: dict[str, NDArray[Any]], threads: int) -> Run:
    import openvino

    config = {
        "INFERENCE_PRECISION_HINT": "f32",  # its default is bf16 where the CPU has it
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_HYPER_THREADING": True,  # or it may use fewer threads than the others
    }
    request = openvino.Core().compile_model(model, "CPU", config).create_infer_request()
    return lambda: request.infer(feeds, share_inputs=True, share_outputs=True)


PEERS = {"ORT": onnx_runtime, "OpenVINO": openvino}


def median_ms(run: Run, seconds: float) -> float:
    samples: list[float] = []
    deadline = time.perf_counter() + seconds
    while not samples or time.perf_counter() < deadline:
        start = time.perf_counter()
        run()
        samples.append(time.perf_counter() - start)
    return 1e3 * statistics.median(samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("model")
    parser.add_argument("--input", action="append", required=True, metavar="NAME=FILE")
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--seconds", type=float, required=True)
    arguments = parser.parse_args()

    feeds = {name: np.load(path) for name, path in (i.split("=", 1) for i in arguments.input)}
    run = PEERS[arguments.peer](arguments.model, feeds, arguments.threads)
    run()
    median_ms(run, WARM_UP_SHARE * arguments.seconds)
    print(json.dumps({"median_ms": median_ms(run, arguments.seconds)}))


if __name__ == "__main__":
    main()
