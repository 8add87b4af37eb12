"""Checks of settings: each returns the plain value, or raises an error that names the setting."""

import math
import numbers
import os
from collections.abc import Sequence

import numpy as np

from w2vrs import _core
from w2vrs._types import Floats

MAX_WORKERS = 4096


def integer(name: str, value: object, least: int, most: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    if int(value) > most:
        raise ValueError(f"{name} must be at most {most}, not {value}")
    return int(value)


def real(name: str, value: object, least: float = -math.inf, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    if not math.isfinite(number):
        raise ValueError(f"{name} must be finite, not {number}")
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    if number > most:
        raise ValueError(f"{name} must be at most {most}, not {value}")
    return number


def positive(name: str, value: object) -> float:
    number = real(name, value)
    if number <= 0:
        raise ValueError(f"{name} must be above 0, not {value}")
    return number


def flag(name: str, value: object) -> bool:
    message = f"{name} must be True or False (or 1 or 0), not {value!r}"
    if not isinstance(value, numbers.Integral | np.bool_):
        raise TypeError(message)
    if int(value) not in (0, 1):
        raise ValueError(message)
    return bool(value)


def choice(name: str, value: object, choices: Sequence[str]) -> str:
    message = f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}"
    if not isinstance(value, str):
        raise TypeError(message)
    if value not in choices:
        raise ValueError(message)
    return value


def unresized(name: str, vectors: Floats, size: int) -> Floats:
    """A model's vectors, which the user may have replaced with some of another width."""
    if vectors.shape[1] != size:
        raise ValueError(
            f"{name}.vectors now has {vectors.shape[1]} columns, but the rest of the model needs "
            f"{size}; put the old ones back, and keep these in KeyedVectors({name}, vectors)"
        )
    return vectors


def workers(value: object) -> int:
    """`None` and -1 mean every CPU that this process may use."""
    if value is None or integer("workers", value, -(2**63)) == -1:
        return _core.available_cpus()
    return integer("workers (or -1 for every CPU)", value, 1, MAX_WORKERS)


def seed(value: object) -> int:
    """`None` means a fresh one."""
    return int.from_bytes(os.urandom(7)) if value is None else integer("seed", value, 0, 2**64 - 1)
