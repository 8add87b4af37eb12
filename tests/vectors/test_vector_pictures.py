import io
import itertools

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from vector_samples import random_vectors

from w2vrs import KeyedVectors


@pytest.fixture(autouse=True)
def no_window():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


def test_crowded_labels_do_not_overlap_or_leave_the_axes():
    wv = random_vectors(80, 10)
    wv.vectors[:30] = wv.vectors[0]
    ax = wv.plot(wv.index_to_key)
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert [text.get_text() for text in ax.texts] == wv.index_to_key
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(ax.bbox.contains(*box.min) and ax.bbox.contains(*box.max) for box in boxes)


def test_near_keys_are_drawn_near_on_the_users_axes():
    wv = KeyedVectors(["a", "b", "c"], [[1, 0, 0], [9, 1, 0], [0, 0, 1]])
    ax = pyplot.subplots()[1]
    assert wv.plot(["a", "b", "c", "a"], ax) is ax
    a, b, c = ax.collections[0].get_offsets()
    assert np.linalg.norm(a - b) < np.linalg.norm(a - c) / 5


def test_labels_stay_text():
    wv = KeyedVectors([r"$\nosuch$", "a\nb", 7], np.ones((3, 1)))
    ax = wv.plot(wv)
    ax.figure.savefig(io.BytesIO())
    assert [text.get_text() for text in ax.texts] == [r"$\nosuch$", r"a\nb", "7"]
    assert len(wv.plot([7]).texts) == 1
    with pytest.raises(KeyError, match="nope"):
        wv.plot([7, "nope"])
    with pytest.raises(ValueError, match="not 0"):
        wv.plot([])


@pytest.mark.filterwarnings("error:Glyph")
def test_another_font_supplies_what_the_first_lacks():
    # Of matplotlib's own fonts, only STIX has this letter.
    ax = KeyedVectors(["a", "\U0001d49c"], np.eye(2)).plot(["a", "\U0001d49c"])
    ax.figure.savefig(io.BytesIO())
    assert len(ax.texts[1].get_fontfamily()) == 2


def test_projector_files_have_a_line_a_key(tmp_path):
    wv = KeyedVectors(["a\tb\n", "", 7, "new york 猫"], random_vectors(4).vectors)
    wv.save_projector(folder := tmp_path / "new" / "folder")
    labels = (folder / "metadata.tsv").read_text("utf-8").splitlines()
    assert labels == [r"a\tb\n", "''", "7", "new york 猫"]
    assert (np.loadtxt(folder / "vectors.tsv", np.float32, delimiter="\t") == wv.vectors).all()
