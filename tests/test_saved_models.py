"""Files of format version 1, which every later release must open and go on using.

Never write them again: a new format version adds files of its own. Each model was fitted on `TEXT`
with its `SETTINGS`; Doc2Vec with `TAGS`, and NNLM with `valid=TEXT[:7]`.
"""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import w2vrs

TEXT = [
    "the cat chased the mouse",
    "the cat ate the mouse",
    "a mouse fled the cat",
    "ships sail to new york city",
    "ships dock in new york city",
    "boats sail to isle of man",
    "boats dock in isle of man",
] * 8 + ["the cat met a wombat"]
TAGS = (["pets"] * 3 + [7] * 4) * 8 + [["pets", "zoo"]]
WORDS = [
    *("the", "cat", "mouse", "ships", "sail", "to", "new", "york", "city", "dock", "in", "boats"),
    *("isle", "of", "man", "a", "chased", "ate", "fled"),
]
COUNTS = [41, 25, 24, *[16] * 12, 9, 8, 8, 8]
SHARED = {"vector_size": 6, "min_count": 2, "sample": 0, "epochs": 20, "workers": 1}
SETTINGS = {
    "Word2Vec": {**SHARED, "sg": True, "hs": True, "negative": 3, "window": (2, 3)},
    "Doc2Vec": {**SHARED, "dm": False, "dbow_words": True, "alpha": 0.05},
    "NNLM": {"order": 3, "vector_size": 4, "hidden_size": 6, "direct": True, "alpha": 0.02}
    | {"dropout": 0, "weight_decay": 0.1, "epochs": 4, "workers": 1},
    "Phrases": {"scoring": "npmi", "threshold": 0.9, "delimiter": "+", "passes": 2}
    | {"connector_words": ("of",)},
}


@pytest.fixture(params=["read", "mapped", "saved again"])
def load(request, tmp_path):
    def load(kind):
        path = Path(__file__).parent / "saved" / f"{kind.lower()}-1.w2v"
        if request.param == "saved again":
            w2vrs.load(path).save(path := tmp_path / "again.w2v")
        return w2vrs.load(path, mmap=request.param == "mapped")

    return load


def assert_close(found, expected):
    assert_allclose(found, expected, rtol=1e-4)


@pytest.mark.parametrize("kind", SETTINGS)
def test_the_kind_and_the_settings(load, kind):
    model = load(kind)
    assert type(model) is getattr(w2vrs, kind)
    assert {name: model.get_params()[name] for name in SETTINGS[kind]} == SETTINGS[kind]


def test_word2vec_opens_whole(load):
    model = load("Word2Vec")
    assert model.wv.index_to_key == WORDS
    assert model.wv.counts.tolist() == COUNTS
    assert (model.theta_neg.shape, model.theta_hs.shape) == ((19, 6), (18, 6))
    assert_close(model.wv["cat"][:3], [-1.4642776, 0.607973, -0.0718642])
    assert_close(model.theta_neg[-1, :3], [0.2813882, 1.7616502, 0.08911858])
    assert_close(model.theta_hs[-1, :3], [0.05336191, 0.02582317, -0.13013183])
    assert model.huffman("cat") == ([1, 1, 0, 1], [0, 1, 3, 8])
    assert_close(model.losses[19:], [0.3688047])


def test_word2vec_answers(load):
    model = load("Word2Vec")
    assert model.wv.most_similar("cat", topn=1) == [("mouse", pytest.approx(0.96234, abs=1e-4))]
    assert model.predict_output_word("new city", 1) == [("york", pytest.approx(0.2493, abs=1e-4))]
    assert_close(model.score(["the cat ate", "the ships ate"]), [-8.17112, -44.34511])
    assert_close(model.transform(["cat emu mouse"])[0], model.wv[["cat", "mouse"]].mean(axis=0))


def test_word2vec_trains_further(load):
    model = load("Word2Vec")
    before = model.wv
    # "wombat" is in the file only as a hash with a count of 1, so it enters now, and "emu" not.
    model.partial_fit([*TEXT[:7], "the wombat ate the emu"], freeze=["cat"])
    assert model.wv.index_to_key == [*WORDS, "wombat"]
    assert model.wv.counts[[1, -1]].tolist() == [28, 2]
    assert_array_equal(model.wv["cat"], before["cat"])
    assert 0.9 < model.wv.similarity("mouse", before["mouse"]) < 1
    assert model.theta_hs.shape == (19, 6)
    assert len(model.losses) == 40


def test_doc2vec_opens_whole(load):
    model = load("Doc2Vec")
    assert model.wv.index_to_key == WORDS
    assert model.dv.index_to_key == ["pets", 7, "zoo"]
    assert model.dv.counts.tolist() == [123, 192, 3]
    assert_close(model.dv[7][:3], [-0.55309683, -0.78953594, 0.9387205])
    assert_close(model.wv["cat"][:3], [-2.431258, -0.09022387, 0.7687231])
    assert_close(model.theta_neg[-1, :3], [0.3488403, 2.268707, -1.3035923])
    assert model.theta_hs is None
    assert_close(model.losses[19:], [0.31498017])


def test_doc2vec_infers_and_trains_further(load):
    model = load("Doc2Vec")
    inferred = model.transform(["the cat ate the mouse", "boats sail to new york"])
    assert model.dv.neighbors(inferred, topn=1, among=["pets", 7])[0].tolist() == [[0], [1]]

    before = model.dv
    model.partial_fit(["the wombat chased the mouse"])
    assert model.dv.index_to_key == ["pets", 7, "zoo", len(TAGS)]
    assert model.wv.index_to_key == [*WORDS, "wombat"]
    assert_array_equal(model.dv.vectors[:3], before.vectors)
    assert model.dv.most_similar(len(TAGS), topn=1, among=["pets", 7])[0][0] == "pets"


def test_nnlm_opens_whole(load):
    model = load("NNLM")
    assert model.wv.index_to_key == [*WORDS, "<unk>", "</s>"]
    assert model.wv.counts[:19].tolist() == COUNTS
    assert_close(model.wv["cat"], [0.44677752, 0.41491953, -0.09970209, -0.59076977])
    for array, shape, last in [
        (model.hidden_weights, (6, 8), -0.09163674),
        (model.hidden_bias, (6,), -0.28343642),
        (model.output_weights, (21, 6), 0.5500699),
        (model.output_bias, (21,), -2.252186),
        (model.direct_weights, (21, 8), 0.4091447),
    ]:
        assert (array.shape, array.dtype) == (shape, np.float32)
        assert_close(array.flat[-1], last)
    assert_close(model.losses, [1.569248, 0.704708, 0.581408, 0.530121])
    assert_close(model.valid_perplexities, [2.022333, 1.761547, 1.659793, 1.596391])


def test_nnlm_answers(load):
    model = load("NNLM")
    assert_close(model.perplexity(TEXT[:7]), 1.596391)
    assert_close(model.score(["the cat ate the mouse", "the emu"]), [-2.628294, -11.893117])
    assert model.predict_next("to new", topn=1) == [("york", pytest.approx(0.9778, abs=1e-4))]
    assert model.generate("ships dock in new", temperature=0) == ["york", "city"]


def test_phrases_open_whole_and_join(load):
    phrases = load("Phrases")
    found = ["new+york+city", "sail+to", "new+york", "york+city", "dock+in", "isle+of+man"]
    assert phrases.scores == pytest.approx(dict.fromkeys(found, 1))
    line, joined = "to new york city or isle of man", ["to", "new+york+city", "or", "isle+of+man"]
    assert phrases[line.split()] == joined
    assert list(phrases.transform([line, "boats dock in"])) == [joined, ["boats", "dock+in"]]
