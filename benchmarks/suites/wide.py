"""Every feature beside its peer, on a large input and on a tenth of it; the worst ratio first."""

import argparse
import re
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import run_function
from benchmarks.wide import Job, calls, commands, inputs, training

HEADINGS = "job", "peer", "ratio", "on a tenth", "our seconds", "growth", "quality", "the peer's"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", type=Path, help="a corpus, of which the start is used")
    parser.add_argument("--chinese", type=Path, help="another, of which half as much is used")
    parser.add_argument("--tokens", type=int, default=2_000_000, help="in the large input")
    parser.add_argument("--only", default="", help="a regular expression for the jobs' names")


def measure(job: Job, small: str, large: str, rounds: int) -> tuple[float, str]:
    """The job's worse ratio, and its row of the table."""
    cases = [(is_ours, folder) for folder in (small, large) for is_ours in (True, False)]
    turns = [[job.run(*case, seed) for case in cases] for seed in range(1, rounds + 1)]
    runs = list(zip(*turns, strict=True))
    our_small, peer_small, ours, peer = (
        statistics.median(r.seconds for r in each) for each in runs
    )
    qualities = (
        f"{statistics.mean(run.figures['quality'] for run in each):.1f}" if each[0].figures else ""
        for each in runs[2:]
    )
    ratios = peer / ours, peer_small / our_small
    figures = (f"{figure:.3g}" for figure in (*ratios, ours, ours / our_small))
    return min(ratios), _row(f"`{job.name}`", job.peer, *figures, *qualities)


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def run(options: argparse.Namespace) -> None:
    wanted = re.compile(options.only).search
    jobs = [
        *calls.jobs(wanted),
        *commands.jobs(options.workers),
        *training.jobs(options.workers, options.chinese is not None),
    ]
    rows = []
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        for folder, tokens in (small, options.tokens // 10), (large, options.tokens):
            given = {"text": options.text, "chinese": options.chinese, "workers": options.workers}
            run_function(inputs.write, folder=folder, tokens=tokens, **given)
        for job in (job for job in jobs if wanted(job.name)):
            rows.append(measure(job, small, large, options.rounds))
            print(rows[-1][1], file=sys.stderr)
    print(_row(*HEADINGS), _row(*["---"] * len(HEADINGS)), sep="\n")
    print(*(row for _, row in sorted(rows)), sep="\n")
