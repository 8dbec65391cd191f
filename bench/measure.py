"""Checks geflow's outputs, and times it and its peers in turn, each in a process of its own."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench import oracle
from bench.cases import Case
from bench.peers import PEERS

GEFLOW = "geflow"
TOLERANCE = 1e-4


class WorkloadError(Exception):
    """A runtime failed, or geflow's answer is wrong."""


@dataclass(frozen=True)
class Settings:
    ge: Path
    threads: int
    rounds: int
    seconds: float


def _output_of(command: list[str]) -> str:
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode != 0:
        raise WorkloadError(process.stderr.strip() or f"{command[0]}: status {process.returncode}")
    return process.stdout


def check(case: Case, settings: Settings) -> float:
    """Gives the largest relative L2 error of any output, which must be within the tolerance."""
    with tempfile.TemporaryDirectory() as folder:
        flags = [f"--threads={settings.threads}", f"--output={folder}"]
        printed = _output_of([str(settings.ge), "run", *case.arguments(), *flags])
        written = re.findall(r"^wrote (.*) -> (.*)$", printed, re.MULTILINE)
        outputs = {name: np.load(path) for name, path in written}

    errors = []
    for name, want in oracle.evaluate(case.model.read_bytes(), case.feeds()).items():
        got = outputs[name]
        if got.shape != want.shape:
            raise WorkloadError(f"output '{name}' has the shape {got.shape}, not {want.shape}")
        error = float(np.linalg.norm(got - want) / np.linalg.norm(want))
        if not error < TOLERANCE:
            raise WorkloadError(f"output '{name}' has a relative L2 error of {error:.1e}")
        errors.append(error)
    return max(errors)


def time_all(case: Case, settings: Settings) -> dict[str, float]:
    """Gives each runtime's median over the rounds, in milliseconds."""
    commands = {GEFLOW: [str(settings.ge), "bench", "--json"]}
    commands |= {peer: [sys.executable, "-m", "bench.peers", peer] for peer in PEERS}
    flags = [*case.arguments(), f"--threads={settings.threads}", f"--seconds={settings.seconds}"]

    medians: dict[str, list[float]] = {runtime: [] for runtime in commands}
    for _ in range(settings.rounds):
        for runtime, command in commands.items():
            medians[runtime].append(json.loads(_output_of(command + flags))["median_ms"])
    return {runtime: statistics.median(rounds) for runtime, rounds in medians.items()}
