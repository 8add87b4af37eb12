"""partial_fit, init and freeze, and checkpoints."""

import signal
import subprocess
import sys
import warnings

import numpy as np
import pytest

import w2vrs
from corpora import topic_agreement, topic_sentences, write_lines
from w2vrs import Doc2Vec, KeyedVectors, Word2Vec

SMALL = {"vector_size": 16, "workers": 1, "sample": 0}


@pytest.fixture(scope="module")
def more_sentences():
    return topic_sentences(3000, vocabulary=320, seed=1)


@pytest.mark.parametrize("hs", [False, True])
def test_partial_fit_appends_and_learns_new_words(sentences, more_sentences, hs):
    model = Word2Vec(hs=hs, sg=True, **SMALL).partial_fit(sentences)
    assert np.array_equal(
        model.wv.vectors, Word2Vec(hs=hs, sg=True, **SMALL).fit(sentences).wv.vectors
    )
    held, keys, vectors, counts = (
        model.wv,
        list(model.wv),
        model.wv.vectors.copy(),
        model.wv.counts.copy(),
    )
    paths = [model.huffman(key) for key in keys] if hs else []
    model.partial_fit(more_sentences)
    assert list(model.wv)[: len(keys)] == keys
    assert len(model.wv) == 320
    assert model.wv.counts.sum() == 12 * 4500
    assert topic_agreement(model.wv) > 0.9
    assert len(model.losses) == 10
    assert (list(held), held.vectors.tolist(), held.counts.tolist()) == (
        keys,
        vectors.tolist(),
        counts.tolist(),
    )
    for key, (code, path) in zip(keys, paths, strict=False):
        assert [part[: len(code)] for part in model.huffman(key)] == [code, path]


@pytest.mark.parametrize("mmap", [False, True])
def test_partial_fit_goes_on_after_load(sentences, more_sentences, tmp_path, mmap):
    model = Word2Vec(hs=True, negative=2, **SMALL).fit(sentences)
    model.save(tmp_path / "model.w2v")
    loaded = w2vrs.load(tmp_path / "model.w2v", mmap=mmap)
    for each in (model, loaded):
        each.set_params(epochs=1, alpha=0.01).partial_fit(more_sentences)
    assert np.array_equal(loaded.wv.vectors, model.wv.vectors)
    assert np.array_equal(loaded.theta_hs, model.theta_hs)


def test_rare_words_add_up_but_are_saved_only_as_hashes(sentences, tmp_path):
    rare = [["w0", "jane.doe@example.org"]] * 3
    Word2Vec(**SMALL).fit(sentences + rare).save(tmp_path / "model.w2v")
    assert b"jane.doe" not in (tmp_path / "model.w2v").read_bytes()
    model = w2vrs.load(tmp_path / "model.w2v")
    assert "jane.doe@example.org" not in model.wv
    model.partial_fit(rare)
    assert (model.wv.index_to_key[-1], model.wv.counts[-1]) == ("jane.doe@example.org", 6)


def test_a_failed_partial_fit_leaves_the_model(sentences):
    model = Word2Vec(**SMALL).fit(sentences)
    before = model.wv.vectors.copy(), model.wv.counts.copy()
    with pytest.raises(TypeError):
        model.partial_fit([*sentences, None])
    with pytest.raises(ValueError, match="diverged"):
        model.set_params(alpha=1e30).partial_fit(sentences)
    for name, value in [("vector_size", 8), ("hs", True)]:
        with pytest.raises(ValueError, match=f"cannot change {name}"):
            model.set_params(**{**SMALL, name: value}).partial_fit(sentences)
    assert np.array_equal(model.wv.vectors, before[0])
    assert np.array_equal(model.wv.counts, before[1])


def test_an_empty_batch_changes_no_vector(sentences):
    model = Word2Vec(**SMALL).fit(sentences)
    before = model.wv.vectors
    assert np.array_equal(model.partial_fit([]).wv.vectors, before)


@pytest.mark.parametrize(
    "model", [Word2Vec(), Word2Vec(sg=True, deterministic=True), Doc2Vec(dm_concat=True)], ids=repr
)
@pytest.mark.parametrize(
    ("freeze", "held"), [(False, []), (True, ["w1", "w0"]), (["w0", "absent"], ["w0"])], ids=str
)
def test_init_and_freeze(model, freeze, held):
    given = np.random.default_rng(0).normal(0, 0.3, (3, 16)).astype(np.float32)
    init = KeyedVectors(["absent", "w1", "w0"], given.copy())
    # Enough text for several workers, and so for private copies of the hot rows.
    model.set_params(vector_size=16, workers=4, epochs=25, window=1, negative=1)
    model.fit(topic_sentences(8000), init=init, freeze=freeze)
    assert [key for key in ("w1", "w0") if np.array_equal(model.wv[key], init[key])] == held
    assert np.array_equal(init.vectors, given)
    assert "absent" not in model.wv


def test_training_starts_from_init(sentences):
    init = KeyedVectors(["w3"], np.ones((1, 16)))
    model = Word2Vec(alpha=1e-6, **SMALL).fit(sentences, init=init)
    assert np.allclose(model.wv["w3"], 1, atol=1e-3)


def test_partial_fit_can_hold_the_old_words(sentences, more_sentences):
    model = Word2Vec(sg=True, **SMALL).fit(sentences)
    old = model.wv.vectors
    model.partial_fit(more_sentences, freeze=True)
    assert np.array_equal(model.wv.vectors[: len(old)], old)
    assert topic_agreement(model.wv) > 0.9


@pytest.mark.parametrize(
    ("keywords", "error", "named"),
    [
        ({"init": KeyedVectors(["w0"], np.ones((1, 3)))}, ValueError, "3 dimensions"),
        ({"init": KeyedVectors([0], np.ones((1, 16)))}, ValueError, "no key of init"),
        ({"init": {"w0": np.ones(16)}}, TypeError, "KeyedVectors"),
        ({"freeze": True}, ValueError, "no init"),
        ({"freeze": "w0"}, TypeError, "list of keys"),
        ({"freeze": [0]}, ValueError, "no key of freeze"),
        ({"callbacks": print}, TypeError, "list of functions"),
        ({"checkpoint": "/no/such/folder/file"}, FileNotFoundError, "no/such"),
    ],
)
def test_bad_keywords_of_fit(sentences, keywords, error, named):
    with pytest.raises(error, match=named):
        Word2Vec(**SMALL).fit(sentences, **keywords)


KILLED_FIT = """
import os, signal, sys, w2vrs
def die(epoch):
    if epoch.number == 2:
        os.kill(os.getpid(), signal.SIGKILL)
w2vrs.{model!r}.fit(sys.argv[1], checkpoint=sys.argv[2], callbacks=[die])
"""


@pytest.mark.parametrize("kind", [Word2Vec, Doc2Vec])
def test_a_checkpoint_survives_a_kill_and_resumes_to_equal_bits(kind, sentences, tmp_path):
    model = kind(hs=True, negative=2, epochs=4, vector_size=16, workers=1)
    corpus, checkpoint = write_lines(tmp_path / "corpus.txt", sentences), tmp_path / "state.w2v"
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_FIT.format(model=model), corpus, checkpoint]
    )
    assert killed.returncode == -signal.SIGKILL
    assert len(w2vrs.load(checkpoint).losses) == 2
    model.fit(corpus).save(tmp_path / "unbroken.w2v")
    for expected in ([3, 4], []):
        numbers = []
        model.fit(
            corpus,
            checkpoint=checkpoint,
            callbacks=[lambda epoch, seen=numbers: seen.append(epoch.number)],
        )
        model.save(tmp_path / "resumed.w2v")
        assert numbers == expected
        assert (tmp_path / "resumed.w2v").read_bytes() == (tmp_path / "unbroken.w2v").read_bytes()


def test_a_checkpoint_belongs_to_one_training(sentences, tmp_path):
    checkpoint = tmp_path / "state.w2v"
    model = Word2Vec(seed=None, **SMALL).fit(
        sentences, checkpoint=checkpoint, callbacks=[lambda epoch: True]
    )
    written = checkpoint.read_bytes()
    with pytest.raises(ValueError, match="another corpus"):
        model.fit(sentences[::-1], checkpoint=checkpoint)
    with pytest.raises(ValueError, match="another init, freeze"):
        model.fit(sentences, checkpoint=checkpoint, freeze=["w0"])
    with pytest.raises(ValueError, match="window=5, not 3"):
        Word2Vec(seed=None, window=3, **SMALL).fit(sentences, checkpoint=checkpoint)
    assert checkpoint.read_bytes() == written
    assert (
        len(
            model.set_params(workers=2, progress=False).fit(sentences, checkpoint=checkpoint).losses
        )
        == 5
    )


def test_another_file_is_not_overwritten_as_a_checkpoint(sentences, tmp_path):
    model = Word2Vec(**SMALL).fit(sentences)
    model.save(tmp_path / "model.w2v")
    for path in (tmp_path / "model.w2v", write_lines(tmp_path / "corpus.txt", sentences)):
        before = path.read_bytes()
        with pytest.raises(w2vrs.FormatError):
            model.fit(sentences, checkpoint=path)
        assert path.read_bytes() == before


@pytest.mark.parametrize("kind", [Word2Vec, Doc2Vec])
def test_a_fit_that_trains_nothing_says_so(kind):
    toy = [["a", "b", "c"], ["a", "c"]]
    with pytest.warns(UserWarning, match="nothing was trained.*sample=1e-09"):
        kind(min_count=1, sample=1e-9).fit(toy)
    with warnings.catch_warnings(action="error"):
        kind(min_count=1, sample=0).fit(toy).partial_fit([])


@pytest.mark.parametrize("kind", [Word2Vec, Doc2Vec])
def test_fit_transform_checks_its_keywords_before_it_uses_up_the_corpus(kind, sentences):
    corpus = iter(sentences)
    with pytest.raises(FileNotFoundError):
        kind(**SMALL).fit_transform(corpus, checkpoint="/no/such/folder/file")
    assert next(corpus) is sentences[0]


def test_a_partial_fit_on_one_sentences_words_says_that_it_trained_nothing(sentences):
    model = Word2Vec(**SMALL).fit(sentences)
    with pytest.warns(UserWarning, match="no sentence holds enough known words"):
        model.partial_fit(sentences[0])
