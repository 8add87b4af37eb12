"""The neural language model on Penn Treebank, beside the same network in PyTorch."""

import argparse
import math
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from benchmarks.harness import Run, compare, run_function, timed

GOAL = 140
PYTORCH_EPOCHS = 8
SAMPLED = {"softmax": "sampled", "min_count": 1}
QUICK = {"epochs": 3, "alpha": 0.006, "dropout": 0.1, "weight_decay": 1.2}
SETTINGS: dict[str, dict[str, Any]] = {
    "w2vrs, sampled": SAMPLED,
    "w2vrs, sampled, 3 epochs": SAMPLED | QUICK,
    "w2vrs, defaults": {},
}
SPEED_LINES = 6000
ZIPF_TOKENS = 2_000_000

Figures = dict[str, float]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="holds train.txt, valid.txt and test.txt")
    parser.add_argument(
        "--parts",
        nargs="+",
        choices=list(PARTS),
        default=list(PARTS),
        help="perplexity trains each program once, and takes about 20 minutes",
    )
    parser.add_argument(
        "--peak-gflops",
        type=float,
        help="the workers' float32 peak (default: what NumPy reaches on large square matrices)",
    )


def time_to_goal(times: Sequence[float], valid: Sequence[float], test: float) -> Figures:
    """`times` are those at which each epoch's validation ended."""
    reached = next((t for t, p in zip(times, valid, strict=True) if p <= GOAL), math.inf)
    return {"seconds": reached, "whole run's seconds": times[-1], "valid": min(valid), "test": test}


def our_perplexity(folder: str, settings: dict[str, Any], workers: int, seed: int) -> Figures:
    from w2vrs import NNLM

    model = NNLM(**settings, workers=workers, seed=seed, progress=False)
    times: list[float] = []
    start = time.perf_counter()
    model.fit(
        f"{folder}/train.txt",
        valid=f"{folder}/valid.txt",
        callbacks=[lambda _: times.append(time.perf_counter() - start)],
    )
    return time_to_goal(times, model.valid_perplexities, model.perplexity(f"{folder}/test.txt"))


def torch_perplexity(folder: str, workers: int, seed: int) -> Figures:
    from benchmarks.torch_nnlm import TorchModel

    model = TorchModel(f"{folder}/train.txt", workers, seed)
    valid, test = model.windows(f"{folder}/valid.txt"), model.windows(f"{folder}/test.txt")
    times, perplexities, start = [], [], time.perf_counter()
    for _ in model.train(PYTORCH_EPOCHS):
        perplexities.append(model.perplexity(valid))
        times.append(time.perf_counter() - start)
    return time_to_goal(times, perplexities, model.perplexity(test))


def speed(path: str, seconds: float, peak_gflops: float | None = None, passes: int = 1) -> Figures:
    """Training multiplies by each weight in three passes, and scoring in one."""
    text = Path(path).read_text(encoding="utf-8")
    words = text.split()
    rate = (len(words) + text.count("\n")) / seconds
    figures = {"seconds": seconds, "thousand tokens/s": rate / 1e3}
    if peak_gflops:
        weights = 200 * (400 + len({*words, "<unk>", "</s>"}))
        figures["GFLOP/s"] = 2 * passes * weights * rate / 1e9
        figures["% of peak"] = 100 * figures["GFLOP/s"] / peak_gflops
    return figures


def our_speed(path: str, scoring: bool, peak: float, workers: int, seed: int) -> Figures:
    from w2vrs import NNLM

    model = NNLM(epochs=1, batch_size=512, min_count=1, workers=workers, seed=seed, progress=False)
    if not scoring:
        return speed(path, timed(lambda: model.fit(path))[1], peak, passes=3)
    model.set_params(softmax="sampled").fit(path)
    return speed(path, timed(lambda: model.perplexity(path))[1], peak)


def torch_speed(path: str, scoring: bool, peak: float, workers: int, seed: int) -> Figures:
    from benchmarks.torch_nnlm import TorchModel

    model = TorchModel(path, workers, seed)
    if not scoring:
        return speed(path, sum(model.train(epochs=1)), peak, passes=3)
    return speed(path, timed(lambda: model.perplexity(model.train_windows))[1], peak)


def our_sampled_speed(path: str, workers: int, seed: int) -> Figures:
    from w2vrs import NNLM

    model = NNLM(softmax="sampled", epochs=1, min_count=1, workers=workers, seed=seed)
    return speed(path, timed(lambda: model.set_params(progress=False).fit(path))[1])


def square_product_gflops(workers: int) -> Figures:
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = str(workers)
    import numpy as np

    square = np.ones((3072, 3072), np.float32)
    other = square.copy()
    seconds = min(timed(lambda: square @ other)[1] for _ in range(6))
    return {"peak": 2 * len(square) ** 3 / seconds / 1e9}


def seeded(job: Callable[..., Figures], **keywords: object) -> Callable[[int], Run]:
    return lambda seed: run_function(job, **keywords, seed=seed)


def compare_perplexity(options: argparse.Namespace, scratch: Path) -> None:
    given = {"folder": options.folder, "workers": options.workers}
    programs = {name: seeded(our_perplexity, **given, settings=s) for name, s in SETTINGS.items()}
    programs["PyTorch"] = seeded(torch_perplexity, **given)
    compare(f"NNLM: time to a validation perplexity of {GOAL}, and perplexities", programs, 1)


def compare_full_softmax(options: argparse.Namespace, scratch: Path) -> None:
    lines = (options.folder / "train.txt").read_text(encoding="utf-8").splitlines()
    # One more line keeps the whole vocabulary in this part of the text.
    every_word = " ".join(dict.fromkeys(word for line in lines for word in line.split()))
    path = scratch / "part.txt"
    path.write_text("\n".join([*lines[:SPEED_LINES], every_word, ""]), encoding="utf-8")
    workers = options.workers
    peak = (
        options.peak_gflops or run_function(square_product_gflops, workers=workers).figures["peak"]
    )
    for task, scoring in {"training": False, "scoring": True}.items():
        given = {"path": path, "scoring": scoring, "peak": peak, "workers": workers}
        programs = {"w2vrs": seeded(our_speed, **given), "PyTorch": seeded(torch_speed, **given)}
        compare(f"NNLM: full softmax, {task} (peak {peak:.0f} GFLOP/s)", programs, options.rounds)


def compare_vocabularies(options: argparse.Namespace, scratch: Path) -> None:
    import numpy as np

    programs, random = {}, np.random.default_rng(1)
    for words in (10_000, 100_000):
        weights = 1 / np.arange(1, words + 1)
        drawn = random.choice(words, ZIPF_TOKENS - words, p=weights / weights.sum())
        text = random.permutation(np.concatenate([np.arange(words), drawn]))
        path = scratch / f"{words}.txt"
        np.savetxt(path, text.reshape(-1, 20), fmt="%d")
        programs[f"{words:,} words"] = seeded(our_sampled_speed, path=path, workers=options.workers)
    compare("NNLM: sampled softmax, an epoch of Zipf-distributed text", programs, options.rounds)


PARTS = {
    "full": compare_full_softmax,
    "vocabulary": compare_vocabularies,
    "perplexity": compare_perplexity,
}


def run(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.parts:
            PARTS[part](options, Path(scratch))
