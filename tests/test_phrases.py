import math
import pickle

import numpy as np
import pytest
from gensim.models import phrases as peer
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import w2vrs
from w2vrs import Phrases
from w2vrs.phrases import ENGLISH_CONNECTOR_WORDS

PLANTED = ["new york times", "bank of the west", "los angeles", "of", "the", "ha ha ha"]


def sentences(count=3000, seed=0):
    """Words with a long tail, among which some phrases and connectors are planted."""
    random = np.random.default_rng(seed)
    pool = [[f"w{rank}"] for rank in range(400)] + [phrase.split() for phrase in PLANTED]
    weights = np.r_[1 / np.arange(3, 403), 0.02, 0.02, 0.02, 0.3, 0.3, 0.01]
    draws = np.array_split(random.choice(len(pool), count * 9, p=weights / weights.sum()), count)
    return [[word for i in row[: random.integers(10)] for word in pool[i]] for row in draws]


TEXT = sentences()


@pytest.mark.parametrize("connector_words", [(), ENGLISH_CONNECTOR_WORDS], ids=["plain", "of"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"min_count": 1, "threshold": 0.5, "delimiter": "+"},
        {"scoring": "npmi", "threshold": 0.5},
        {"scoring": "npmi", "threshold": -0.1, "min_count": 2},
    ],
    ids=str,
)
def test_the_first_pass_is_gensims(settings, connector_words):
    ours = Phrases(connector_words=connector_words, **settings).fit(TEXT)
    theirs = peer.Phrases(TEXT, connector_words=connector_words, **settings)
    assert "new_york".replace("_", ours.delimiter) in ours.scores
    assert ours.scores == pytest.approx(theirs.export_phrases(), rel=1e-12)
    unseen = [*sentences(300, seed=1), ["of", "unseen", "of"], []]
    expected = [theirs[sentence] for sentence in unseen]
    assert list(ours.transform(unseen)) == expected
    assert [ours[sentence] for sentence in unseen] == expected


def test_scores_follow_the_formulas_and_come_best_first():
    corpus = ["a b"] * 3 + ["a c", "b", "c c"]
    assert Phrases(min_count=1, threshold=0).fit(corpus).scores == {"a_b": (3 - 1) / (4 * 4) * 6}
    npmi = Phrases(min_count=1, threshold=-1, scoring="npmi").fit(corpus).scores
    assert list(npmi) == ["a_b", "c_c", "a_c"]
    assert npmi["a_b"] == pytest.approx(math.log(3 * 11 / (4 * 4)) / math.log(11 / 3))


def test_two_passes_join_three_words_before_and_after_saving(tmp_path):
    model = Phrases(passes=2, connector_words={"of", "the"}).fit(TEXT)
    model.save(tmp_path / "phrases.w2v")
    sentence = ["the", "new", "york", "times", "unseen", "bank", "of", "the", "west"]
    joined = ["the", "new_york_times", "unseen", "bank_of_the_west"]
    copies = [w2vrs.load(tmp_path / "phrases.w2v", mmap=mmap) for mmap in (False, True)]
    for each in [model, *copies, pickle.loads(pickle.dumps(model))]:
        assert each[sentence] == joined
        assert list(each.transform([sentence])) == [joined]
        assert each.scores == model.scores


@pytest.mark.parametrize("passes", [1, 2, 10**9])
def test_every_way_of_joining_agrees(passes):
    model = Phrases(passes=passes, min_count=3, threshold=2)
    at_once = list(model.fit_transform(iter(TEXT)))
    assert at_once == list(model.transform(TEXT)) == [model[sentence] for sentence in TEXT]
    assert [" ".join(s).replace("_", " ").split() for s in at_once] == TEXT


def test_npmi_stays_in_range_when_the_corpus_already_holds_a_phrase():
    corpus = ["a b"] * 5 + ["x a_b y"] * 200 + ["a_b c", "a b_c", "b_c"] * 9
    scores = Phrases(scoring="npmi", threshold=-1, passes=2).fit(corpus).scores
    assert "a_b" in scores
    assert all(-1 <= score <= 1 for score in scores.values())


def test_one_long_line_gives_the_same_at_any_workers():
    line = [word for sentence in TEXT for word in sentence] * 12
    settings = {"connector_words": ENGLISH_CONNECTOR_WORDS, "threshold": 1.0}
    expected = peer.Phrases([line], **settings)[line]
    for workers in (1, 3):
        assert list(Phrases(workers=workers, **settings).fit_transform([line])) == [expected]


def test_no_phrase_crosses_a_sentences_end():
    for corpus in (["x a", "b y"] * 9, ["x a </s> b y"] * 9):
        model = Phrases(threshold=0).fit(corpus)
        assert set(model.scores) == {"x_a", "b_y"}
    assert model[["x", "</s>", "a"]] == ["x", "</s>", "a"]
    assert list(model.transform(["x a </s> b y", "", "z"])) == [["x_a", "</s>", "b_y"], [], ["z"]]


def test_integer_tokens_stay_integers_outside_phrases():
    model = Phrases(threshold=0).fit(np.array([[1, 2, -1]] * 9))
    assert model[np.array([7, 1, 2])] == [7, "1_2"]
    assert list(model.transform([[1, 2, 1], ["1", "2"]])) == [["1_2", 1], ["1", "2"]]


def test_a_saved_file_holds_no_other_word_and_does_not_depend_on_workers(tmp_path):
    for workers in (1, 3):
        model = Phrases(workers=workers).fit([*TEXT, ["patient", "Quimby"]])
        model.set_params(workers=None).save(tmp_path / f"{workers}.w2v")
    saved = (tmp_path / "1.w2v").read_bytes()
    assert saved == (tmp_path / "3.w2v").read_bytes()
    assert b"angeles" in saved
    assert b"Quimby" not in saved


def test_settings_changed_after_fit_leave_the_phrases_alone():
    model = Phrases().fit(TEXT).set_params(delimiter="+", connector_words=["los"])
    assert pickle.loads(pickle.dumps(model))[["los", "angeles"]] == ["los_angeles"]


def test_a_corpus_with_no_phrase_passes_through():
    model = Phrases().fit(["a b", "c d"])
    assert model.scores == {}
    assert list(model.transform(["e f", "g"])) == [["e", "f"], ["g"]]


def test_a_joined_corpus_trains_as_its_lists_do():
    joined = Phrases(passes=2).fit(TEXT).transform(TEXT)
    model = w2vrs.Word2Vec(vector_size=8, epochs=1, min_count=1, workers=1)
    direct = model.fit(joined).wv
    assert "new_york_times" in direct
    for lists in (list(joined), pickle.loads(pickle.dumps(joined))):
        assert model.fit(lists).wv.index_to_key == direct.index_to_key
        assert np.array_equal(model.wv.vectors, direct.vectors)


def test_it_goes_before_word2vec_in_a_pipeline():
    steps = Phrases(connector_words=ENGLISH_CONNECTOR_WORDS), w2vrs.Word2Vec(vector_size=8)
    pipeline = clone(make_pipeline(*steps)).fit(TEXT)
    rows = pipeline.transform(["los angeles", "w1"])
    assert np.array_equal(rows, pipeline[-1].wv[["los_angeles", "w1"]])


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ({"min_count": -1}, ValueError),
        ({"threshold": -1}, ValueError),
        ({"threshold": 10, "scoring": "npmi"}, ValueError),
        ({"threshold": float("nan")}, ValueError),
        ({"scoring": "pmi"}, ValueError),
        ({"passes": 0}, ValueError),
        ({"workers": 0}, ValueError),
        ({"delimiter": b"_"}, TypeError),
        ({"connector_words": "of the"}, TypeError),
        ({"connector_words": [None]}, TypeError),
    ],
    ids=str,
)
def test_a_bad_setting_is_named_before_the_corpus_is_read(settings, error):
    with pytest.raises(error, match=next(iter(settings))):
        Phrases(**settings).fit("no such file")


def test_misuse_is_explained():
    with pytest.raises(w2vrs.NotFittedError):
        Phrases()[["a"]]
    with pytest.raises(ValueError, match="no sentence holds two words"):
        Phrases().fit(["猫が走る"] * 9)
    model = Phrases().fit(TEXT)
    with pytest.raises(TypeError, match="split the sentence"):
        model["new york"]
    with pytest.raises(TypeError, match="call transform"):
        model[TEXT]
