"""The jobs of the `wide` suite. Each reads a folder that `inputs.write` has filled."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.harness import Run


@dataclass(frozen=True)
class Job:
    """`run(is_ours, folder, seed)` times one side, and may give a figure named "quality"."""

    name: str
    peer: str
    run: Callable[[bool, str, int], Run]
