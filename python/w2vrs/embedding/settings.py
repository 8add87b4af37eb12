"""A model's keywords, checked and with their defaults filled in."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from w2vrs import _checks

MAX_VECTOR_SIZE = 65_536
MAX_NEGATIVE = 65_536
# No sentence that can be trained in full reaches further.
_WHOLE_SENTENCE = 2**31


@dataclass(frozen=True)
class Settings:
    architecture: str
    hs: bool
    negative: int
    ns_exponent: float
    share_negatives: bool
    vector_size: int
    window: tuple[int, int]
    shrink_windows: bool
    epochs: int
    alpha: float
    min_alpha: float
    min_count: int
    # None suits it to the size of the text.
    sample: float | None
    max_final_vocab: int | None
    seed: int
    deterministic: bool

    @property
    def has_word_vectors(self) -> bool:
        return self.architecture != "dbow"

    @property
    def theta_size(self) -> int:
        slots = 1 + sum(self.window) if self.architecture == "concatenate" else 1
        return slots * self.vector_size

    @property
    def layout(self) -> dict[str, object]:
        """What decides which matrices there are, and how wide."""
        return {
            "vector_size": self.vector_size,
            "hs": self.hs,
            "whether negative is 0": self.negative == 0,
            "whether word vectors are trained": self.has_word_vectors,
            "dm_concat or its window": self.architecture == "concatenate" and self.window,
        }


def checked_settings(
    given: Mapping[str, Any], architecture: str, *, alpha: float, sample: float | None = None
) -> Settings:
    """`alpha` and `sample` stand in for `None`."""
    hs = _checks.flag("hs", given["hs"])
    negative = given["negative"] if given["negative"] is not None else 0 if hs else 5
    negative = _checks.integer("negative", negative, 0, MAX_NEGATIVE)
    if not hs and not negative:
        raise ValueError("negative=0 without hs=True would train nothing; set one of them")
    if given["alpha"] is not None:
        alpha = _checks.positive("alpha", given["alpha"])
    if given["sample"] is not None:
        sample = _checks.real("sample", given["sample"], 0)
    if sample and sample >= 1:
        raise ValueError(f"sample is a share of the tokens, such as 1e-3, so under 1, not {sample}")
    most_words = given["max_final_vocab"]
    settings = Settings(
        architecture=architecture,
        hs=hs,
        negative=negative,
        ns_exponent=_checks.real("ns_exponent", given["ns_exponent"]),
        share_negatives=_checks.flag("share_negatives", given["share_negatives"]),
        vector_size=_checks.integer("vector_size", given["vector_size"], 1, MAX_VECTOR_SIZE),
        window=_window(given["window"], may_be_empty=architecture == "dbow"),
        shrink_windows=_checks.flag("shrink_windows", given["shrink_windows"]),
        epochs=_checks.integer("epochs", given["epochs"], 1),
        alpha=alpha,
        # A rate that starts under min_alpha stays where it is, rather than rise.
        min_alpha=min(alpha, _checks.real("min_alpha", given["min_alpha"], 0)),
        min_count=_checks.integer("min_count", given["min_count"], 0),
        sample=sample,
        max_final_vocab=None
        if most_words is None
        else _checks.integer("max_final_vocab", most_words, 1),
        seed=_checks.seed(given["seed"]),
        deterministic=_checks.flag("deterministic", given["deterministic"]),
    )
    if settings.theta_size > 16 * MAX_VECTOR_SIZE:
        raise ValueError(
            f"dm_concat=True with window={given['window']} makes inputs of {settings.theta_size} "
            f"values, over the limit of {16 * MAX_VECTOR_SIZE}; lower window"
        )
    return settings


def _window(window: Any, may_be_empty: bool) -> tuple[int, int]:
    sides = list(window) if isinstance(window, tuple | list | np.ndarray) else [window, window]
    if len(sides) != 2:
        raise ValueError(f"window must be a number or (left, right), not {window!r}")
    left, right = (min(_checks.integer("window", side, 0), _WHOLE_SENTENCE) for side in sides)
    if not left and not right and not may_be_empty:
        raise ValueError(f"window must be at least 1 on a side, not {window!r}")
    return left, right
