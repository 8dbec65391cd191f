"""Times geflow beside ONNX Runtime and OpenVINO, after checking its outputs."""

import argparse
import os
import sys
from importlib.metadata import version
from pathlib import Path

from bench import floor, measure, report
from bench.cases import Case, prepare
from bench.workloads import UNTUNED, WORKLOADS, Workload

BUILD = Path(__file__).parent.parent / "build"


def parse_arguments() -> argparse.Namespace:
    names = [workload.name for workload in WORKLOADS]
    parser = argparse.ArgumentParser(
        prog="./dev bench", description=__doc__, epilog=f"workloads: {', '.join(names)}"
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="WORKLOAD", help="time only these")
    add("--sweep", action="store_true", help="add the untuned models")
    add("--rounds", type=int, default=3, help="turns for each runtime (%(default)s)")
    add("--seconds", type=float, default=1, help="the length of a turn (%(default)s)")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="(%(default)s)")
    add("--peak", type=float, metavar="GFLOPS", help="of those threads; measured if not given")
    add("--ge", type=Path, default=BUILD / "bin/ge", help="the command to time")
    arguments = parser.parse_args()

    if unknown := [name for name in arguments.names if name not in names]:
        parser.error(f"unknown workload {', '.join(unknown)}; choose from {', '.join(names)}")
    if arguments.rounds < 1 or arguments.threads < 1:
        parser.error("--rounds and --threads must be 1 or more")
    return arguments


def select(names: list[str], sweep: bool) -> list[Workload]:
    def wanted(workload: Workload) -> bool:
        if workload.group == UNTUNED:
            return sweep or workload.name in names
        return not names or workload.name in names

    return list(filter(wanted, WORKLOADS))


def run_case(case: Case, settings: measure.Settings, peak_gflops: float) -> report.Result:
    error = measure.check(case, settings)
    floor_ms = floor.count_flops(case) / peak_gflops / 1e6
    return report.Result(case.workload, measure.time_all(case, settings), floor_ms, error)


def main() -> int:
    arguments = parse_arguments()
    workloads = select(arguments.names, arguments.sweep)
    cases = [prepare(workload, BUILD / "bench/models") for workload in workloads]
    settings = measure.Settings(
        arguments.ge, arguments.threads, arguments.rounds, arguments.seconds
    )
    peak_gflops = arguments.peak or floor.measure_peak(settings.threads)

    print(f"ONNX Runtime {version('onnxruntime')}, OpenVINO {version('openvino')}; float32")
    print(f"{settings.threads} threads, peak {peak_gflops:.0f} GFLOP/s", end="; ")
    print(f"medians of {settings.rounds} rounds of {settings.seconds:g} s\n")
    report.print_heading()
    results = []
    for case in cases:
        try:
            results.append(run_case(case, settings, peak_gflops))
        except measure.WorkloadError as error:
            print(f"{case.workload.name} FAILED: {error}", flush=True)
        else:
            report.print_result(results[-1])
    if results:
        report.print_means(results)
    return 0 if len(results) == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())
