"""Drawing labelled points with matplotlib, each label in the nearest free place."""

import contextlib
import math
from collections.abc import Iterator

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from numpy.typing import NDArray

type Array = NDArray[np.float64]

# Lengths are in points, of 1/72 inch.
_FONT_SIZE = 9
_GAP = 1.5
_DOT_RADIUS = 2.0
_RING_STEP = 5.0
_DIRECTIONS = 16
# The labels take at most about this share of a figure that we make.
_INKED_SHARE = 0.12
_MAX_CHARACTERS = 60


def draw(points: Array, labels: list[str], ax: Axes | None) -> Axes:
    labels = [s if len(s) <= _MAX_CHARACTERS else s[: _MAX_CHARACTERS - 1] + "…" for s in labels]
    if ax is None:
        ax = _new_axes(labels)
    ax.scatter(points[:, 0], points[:, 1], s=(2 * _DOT_RADIUS) ** 2, linewidths=0, zorder=2)
    ax.set(xticks=[], yticks=[])
    ax.margins(0.08)
    # Lays the figure out, so that the axes have their final size.
    ax.figure.canvas.draw()
    scale = 72 / ax.figure.dpi
    style = {"size": _FONT_SIZE, "family": _font_families("".join(labels)), "in_layout": False}
    style |= {"ha": "center", "va": "center", "parse_math": False, "usetex": False}
    texts = [
        ax.annotate(label, (x, y), (0, 0), textcoords="offset points", **style)  # type: ignore[arg-type]
        for label, (x, y) in zip(labels, points, strict=True)
    ]
    halves = np.array([text.get_window_extent().size for text in texts]) * scale / 2
    dots = ax.transData.transform(points) * scale
    centres = _place(dots, halves + _GAP / 2, ax.bbox.get_points() * scale)
    for text, point, dot, centre, half in zip(texts, points, dots, centres, halves, strict=True):
        text.xyann = tuple(centre - dot)
        nearest = np.clip(dot, centre - half, centre + half)
        if math.dist(dot, nearest) > _DOT_RADIUS + _RING_STEP:
            ends = np.array([point, ax.transData.inverted().transform(nearest / scale)])
            ax.plot(*ends.T, color="0.7", linewidth=0.5, zorder=1, scalex=False, scaley=False)
    return ax


def _new_axes(labels: list[str]) -> Axes:
    from matplotlib import pyplot  # It picks a backend, which axes of the user's own don't need.

    # A character is about 0.6 of the font's size wide; Chinese ones, of three bytes, are wider.
    ems = sum(1 + 0.4 * len(label) + 0.2 * len(label.encode()) for label in labels)
    square_inches = ems * 1.3 * (_FONT_SIZE / 72) ** 2 / _INKED_SHARE
    height = max(6, math.sqrt(square_inches * 3 / 4))
    return pyplot.figure(figsize=(height * 4 / 3, height)).add_axes((0.02, 0.02, 0.96, 0.96))


def _font_families(text: str) -> list[str]:
    """The user's fonts, then installed ones for the characters that those lack."""
    families = list(rcParams["font.family"])
    first = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    missing = set(map(ord, text)) - first.get_charmap().keys()
    for entry in font_manager.fontManager.ttflist:
        # The "Last Resort" font has a box for every character.
        if missing and entry.style == "normal" and "Last" not in entry.name:
            with contextlib.suppress(OSError, RuntimeError):
                found = missing & font_manager.get_font(entry.fname).get_charmap().keys()
                families += [entry.name] if found else []
                missing -= found
    return families


def _place(dots: Array, halves: Array, frame: Array) -> Array:
    """A centre for each box, inside the frame and clear of the dots and the other boxes."""
    count = len(dots)
    centres = np.concatenate([dots, dots])
    reaches = np.concatenate([np.full((count, 2), _DOT_RADIUS), halves])
    for label, (dot, half) in enumerate(zip(dots, halves, strict=True)):
        taken, clearances, fewest = centres[: count + label], reaches[: count + label] + half, None
        for tried in _rings(dot, half, frame):
            is_near = (np.abs(taken - dot) < clearances + np.abs(tried - dot).max(axis=0)).all(1)
            gaps = np.abs(tried[:, None] - taken[is_near]) - clearances[is_near]
            hits = (gaps < 0).all(axis=2).sum(axis=1)
            if fewest is None or hits.min() < fewest:
                fewest, centres[count + label] = hits.min(), tried[hits.argmin()]
            if fewest == 0:
                break
    return centres[count:]


def _rings(dot: Array, half: Array, frame: Array) -> Iterator[Array]:
    """Centres for a box, ever farther from its dot, a few rings at a time."""
    distances = np.arange(0, math.dist(*frame), _RING_STEP)
    turns = np.arange(_DIRECTIONS) / _DIRECTIONS
    for first in range(0, len(distances), 4):
        angles = 2 * np.pi * (turns + first * 0.618)
        directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        touching = directions / np.abs(directions).max(axis=1, keepdims=True)
        touching *= half + _DOT_RADIUS + 0.1
        offsets = touching + distances[first : first + 4, None, None] * directions
        yield np.clip(dot + offsets.reshape(-1, 2), frame[0] + half, frame[1] - half)
