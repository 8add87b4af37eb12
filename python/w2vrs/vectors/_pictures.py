"""Maps of the vectors: our own, and the files for TensorBoard's projector."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from w2vrs._core.vectors import Printer, unit
from w2vrs._types import FilePath, Floats, Key
from w2vrs._writing import atomic_write
from w2vrs.vectors._table import Table, key_list
from w2vrs.vectors._word2vec_format import write_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_PLOTTED = 1000


class Pictures(Table):
    # Quoted, since inspect.signature would evaluate them.
    def plot(self, keys: Iterable[Key], ax: "Axes | None" = None) -> "Axes":  # noqa: UP037
        """Draws the keys' unit vectors on their two principal components, and returns the axes.

        Without `ax` it makes a figure large enough for the labels.
        """
        distinct = list(dict.fromkeys(key_list("keys", keys)))
        if not 1 <= len(distinct) <= MAX_PLOTTED:
            raise ValueError(
                f"plot takes 1 to {MAX_PLOTTED} keys, not {len(distinct)}; "
                "for more, use save_projector"
            )
        points = _principal_components(unit(self._as_vector(self[distinct], ndim=2)))
        try:
            from w2vrs.vectors._labels import draw
        except ModuleNotFoundError as cause:
            raise ModuleNotFoundError("plot needs matplotlib: pip install matplotlib") from cause
        return draw(points, [_label(key) for key in distinct], ax)

    def save_projector(self, folder: FilePath, *, progress: bool | None = None) -> None:
        """Writes vectors.tsv and metadata.tsv (the keys) for TensorBoard's embedding projector."""
        printer = Printer(self._keys, self._vectors, "tabs")
        Path(folder).mkdir(parents=True, exist_ok=True)
        with (
            atomic_write(Path(folder, "metadata.tsv")) as labels,
            atomic_write(Path(folder, "vectors.tsv")) as numbers,
        ):
            labels.writelines(f"{_label(key)}\n".encode() for key in self)
            labels.flush()  # A full disk must show before either file is replaced.
            write_rows(numbers, printer, self._vectors.shape, progress)


def _label(key: Key) -> str:
    """The key on one line that is not blank."""
    text = str(key)
    if not text.strip():
        return repr(text)
    return text if text.isprintable() else "".join(map(_visible, text))


def _visible(character: str) -> str:
    # Joiners and wide spaces are not "printable", but scripts and emoji need them.
    is_kept = character.isprintable() or character in "\u200c\u200d\xa0\u3000"
    return character if is_kept else repr(character)[1:-1]


def _principal_components(vectors: Floats) -> NDArray[np.float64]:
    centred = vectors - vectors.mean(axis=0, dtype=np.float64)
    directions = np.linalg.svd(centred, full_matrices=False).Vh[:2]
    points = np.zeros((len(vectors), 2))
    points[:, : len(directions)] = centred @ directions.T
    # A direction's sign is arbitrary; fixing it gives the same map on every machine.
    points *= np.where(points.max(axis=0) >= -points.min(axis=0), 1, -1)
    return points.round(9)
