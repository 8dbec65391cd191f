"""The table of results. A ratio is a peer's time over geflow's, so above 1 geflow is faster."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from bench.measure import GEFLOW
from bench.peers import PEERS
from bench.workloads import Workload

RUNTIMES = (GEFLOW, *PEERS)
RIVALS = (*PEERS, "fastest")
NAME_WIDTH = 20
CELL_WIDTH = 12


@dataclass(frozen=True)
class Result:
    workload: Workload
    ms: dict[str, float]
    floor_ms: float  # 0 for a graph with no products
    error: float

    def ratios(self) -> list[float]:
        """One for each of RIVALS."""
        peers = [self.ms[peer] for peer in PEERS]
        return [ms / self.ms[GEFLOW] for ms in (*peers, min(peers))]


def _print_row(name: str, cells: Sequence[str]) -> None:
    print(name.ljust(NAME_WIDTH) + "".join(cell.rjust(CELL_WIDTH) for cell in cells), flush=True)


def print_heading() -> None:
    times = [f"{runtime} ms" for runtime in RUNTIMES]
    ratios = [f"vs {rival}" for rival in RIVALS]
    _print_row("workload", [*times, *ratios, "of floor", "L2 error"])


def print_result(result: Result) -> None:
    times = [f"{result.ms[runtime]:.3f}" for runtime in RUNTIMES]
    ratios = [f"{ratio:.2f}x" for ratio in result.ratios()]
    share = f"{result.floor_ms / result.ms[GEFLOW]:.0%}" if result.floor_ms else "-"
    _print_row(result.workload.name, [*times, *ratios, share, f"{result.error:.1e}"])


def print_means(results: Sequence[Result]) -> None:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.workload.group, []).append(result)

    print("\ngeometric means")
    for name, members in (*groups.items(), ("all", results)):
        columns = zip(*(member.ratios() for member in members), strict=True)
        means = [f"{statistics.geometric_mean(column):.2f}x" for column in columns]
        _print_row(f"{name} ({len(members)})", [""] * len(RUNTIMES) + means)
