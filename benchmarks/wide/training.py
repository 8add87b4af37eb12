"""Training from Python, at settings and on corpora far from the usual ones."""

from functools import partial
from typing import Any

from benchmarks.harness import Run, run_function, timed
from benchmarks.wide import Job, inputs

EPOCHS = 2
MODES = {"skip-gram": {"sg": 1, "alpha": 0.025}, "CBOW": {"sg": 0, "alpha": 0.05}}
CHANGES: dict[str, dict[str, Any]] = {
    "defaults": {},
    **{f"vector_size={size}": {"vector_size": size} for size in (16, 50, 128, 300)},
    **{f"window={window}": {"window": window} for window in (2, 25)},
    **{f"negative={negative}": {"negative": negative} for negative in (2, 20)},
    "hs": {"hs": 1, "negative": 0},
    "hs and negative": {"hs": 1, "negative": 5},
    "one worker": {"workers": 1},
    "sentences of 3": {"corpus": "threes"},
    "200 words": {"corpus": "symbols"},
    "a word for each token": {"corpus": "rare", "min_count": 1},
    "Chinese": {"corpus": "chinese"},
}
OTHERS: dict[str, dict[str, Any]] = {
    "skip-gram, share_negatives=False": {**MODES["skip-gram"], "share_negatives": False},
    "skip-gram, deterministic": {**MODES["skip-gram"], "deterministic": True},
    "CBOW, cbow_mean=False": {"cbow_mean": 0, "alpha": 0.025},
    "PV-DM, mean": {"dm": 1, "dm_mean": 1},
    "PV-DM, concatenation": {"dm": 1, "dm_concat": 1},
    "DBOW": {"dm": 0},
    "DBOW with words": {"dm": 0, "dbow_words": 1},
}


def train(is_ours: bool, path: str, **settings: Any) -> dict[str, float]:
    kind = "Word2Vec"
    if "dm" in settings:
        kind, settings = "Doc2Vec", {"alpha": 0.025, "sample": 1e-3, **settings}
    if is_ours:
        import w2vrs

        model, seconds = timed(partial(getattr(w2vrs, kind)(**settings).fit, path))
    else:
        from gensim import models

        known = {k: v for k, v in settings.items() if k not in ("share_negatives", "deterministic")}
        model, seconds = timed(partial(getattr(models, kind), corpus_file=path, **known))
    if not (settings.get("dm", 1) or settings.get("dbow_words")):
        return {"seconds": seconds}
    quality = inputs.twins_found(model.wv.index_to_key, model.wv.vectors)
    return {"seconds": seconds, "quality": quality}


def jobs(workers: int, has_chinese: bool) -> list[Job]:
    def run(settings: dict[str, Any], is_ours: bool, folder: str, seed: int) -> Run:
        settings = {"epochs": EPOCHS, "workers": workers, "seed": seed, **settings}
        path = f"{folder}/{settings.pop('corpus', 'text')}.txt"
        return run_function(train, is_ours=is_ours, path=path, **settings)

    named = {
        f"{mode}, {name}": MODES[mode] | change
        for name, change in CHANGES.items()
        for mode in MODES
        if has_chinese or name != "Chinese"
    }
    return [
        Job(f"fit: {name}", "gensim", partial(run, settings))
        for name, settings in (named | OTHERS).items()
    ]
