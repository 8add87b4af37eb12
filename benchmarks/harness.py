"""Runs programs side by side, each time in a fresh process, and prints their medians."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

# These would hold a peer's BLAS to slower kernels than the CPU has.
_HANDICAPS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024

# A child inherits its parent's peak memory, so a parent that holds nothing starts it and reports.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as out:
    print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=out)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str
    figures: dict[str, float] = field(default_factory=dict)


def run_command(command: Sequence[object]) -> Run:
    """Times a whole process."""
    environment = {name: value for name, value in os.environ.items() if name not in _HANDICAPS}
    with tempfile.NamedTemporaryFile("r") as report:
        launch = [sys.executable, "-S", "-c", _LAUNCHER, report.name, *map(str, command)]
        done = subprocess.run(
            launch, env=environment, check=True, stdout=subprocess.PIPE, text=True
        )
        seconds, cpu_seconds, peak = map(float, report.read().split())
    return Run(seconds, cpu_seconds, peak * _MAXRSS_UNIT / 1e6, done.stdout)


def run_function(job: Callable[..., Mapping[str, float] | None], **keywords: Any) -> Run:
    """Calls a module's function in a fresh process, which imports only what the module does.

    The job may return figures. One named "seconds" replaces the whole process's time.
    """
    code = (
        f"import json, sys; from {job.__module__} import {job.__name__} as job; "
        "print(json.dumps(job(**json.loads(sys.argv[1])) or {}, default=float))"
    )
    run = run_command([sys.executable, "-c", code, json.dumps(keywords, default=str)])
    run.figures = json.loads(run.output.splitlines()[-1])
    run.seconds = run.figures.pop("seconds", run.seconds)
    return run


def timed(job: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return job(), time.perf_counter() - start


def compare(title: str, programs: Mapping[str, Callable[[int], Run]], rounds: int) -> None:
    """Runs the programs in turn, giving each the round's number from 1, as a seed.

    Prints median times, their ratios to the first program's, peak memory, and mean figures.
    """
    runs: dict[str, list[Run]] = {name: [] for name in programs}
    for seed in range(1, rounds + 1):
        for name, program in programs.items():
            runs[name].append(program(seed))
    medians = {name: statistics.median(run.seconds for run in each) for name, each in runs.items()}
    unit = next(iter(medians.values()))
    print(f"\n{title}")
    for name, each in runs.items():
        means = {k: statistics.mean(run.figures[k] for run in each) for k in each[0].figures}
        print(
            f"  {name:<30}{medians[name]:10.4g} s {medians[name] / unit:7.2f} x"
            f"{max(run.peak_mb for run in each):8.0f} MB",
            *(f"  {figure} {mean:.4g}" for figure, mean in means.items()),
            flush=True,
        )
