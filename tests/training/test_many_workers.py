"""Where the fast tricks could hurt, many workers must learn what one does, and what gensim does."""

import gensim
import numpy as np
import pytest

from corpora import TOPICS, agreement, backtracking_walks, bursty_rows, topic_agreement, topic_rows
from w2vrs import Doc2Vec, Word2Vec
from w2vrs.embedding.text import LocalText

MODES = [{"sg": sg, "hs": hs} for sg in (False, True) for hs in (False, True)]


@pytest.fixture
def interleaved(monkeypatch):
    monkeypatch.setattr(LocalText, "interleaved", True)


@pytest.fixture(scope="module")
def large():
    """Two million tokens, with topics so faint that the vectors are far from perfect."""
    return topic_rows(170_000, vocabulary=4000, purity=0.22)


def quality(rows, seeds=(1,), **keywords):
    return np.mean(
        [
            topic_agreement(Word2Vec(vector_size=16, seed=seed, **keywords).fit(rows).wv)
            for seed in seeds
        ]
    )


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_64_workers_learn_what_one_does(large, mode, monkeypatch):
    alone = quality(large, workers=1, **mode)
    assert 2 / TOPICS < alone < 0.98
    assert quality(large, workers=64, **mode) > alone - 0.03
    assert quality(large, workers=2, deterministic=True, **mode) > alone - 0.03
    monkeypatch.setattr(LocalText, "interleaved", True)
    assert quality(large, workers=64, **mode) > alone - 0.03


@pytest.mark.parametrize(
    "rows",
    [topic_rows(1000), backtracking_walks(340, nodes=32)],
    ids=["1,000 lines", "a small graph"],
)
def test_a_small_corpus_gets_one_worker(rows):
    one, many = (Word2Vec(workers=workers).fit(rows).wv.vectors for workers in (1, 64))
    assert np.array_equal(one, many)


@pytest.mark.usefixtures("interleaved")
@pytest.mark.parametrize(
    "rows", [bursty_rows(500), backtracking_walks(2500)], ids=["bursts", "walks"]
)
@pytest.mark.parametrize("mode", MODES, ids=str)
def test_bursts_are_learned_as_well_as_by_gensim(rows, mode):
    keywords = {**mode, "negative": 0 if mode["hs"] else 5, "alpha": 0.025 if mode["sg"] else 0.05}
    sentences, seeds = rows.astype(str).tolist(), (1, 2, 3)
    peers = (
        gensim.models.Word2Vec(sentences, vector_size=16, workers=1, seed=seed, **keywords)
        for seed in seeds
    )
    theirs = np.mean([topic_agreement(peer.wv) for peer in peers])
    assert quality(rows, seeds, workers=64, **mode) > theirs - 0.05


@pytest.mark.parametrize("hs", [False, True])
@pytest.mark.parametrize(
    "rows", [bursty_rows(500), backtracking_walks(2500)], ids=["bursts", "walks"]
)
def test_wide_windows_over_bursts_do_not_diverge(rows, hs):
    assert quality(rows, sg=True, hs=hs, window=30, sample=0, epochs=3) > 4 / TOPICS


@pytest.mark.usefixtures("interleaved")
@pytest.mark.parametrize("hs", [False, True])
def test_long_bursty_logs_do_not_diverge_on_many_workers(hs):
    rows = bursty_rows(10_000)
    keywords = {"sg": True, "hs": hs, "window": 10, "sample": 0, "epochs": 3}
    # Rounding alone moves one run by 0.04.
    many, one = (quality(rows, (1, 2, 3), workers=workers, **keywords) for workers in (64, 1))
    assert many > one - 0.05


@pytest.mark.parametrize(
    "model",
    [
        Word2Vec(sg=True, hs=True, negative=2),
        Word2Vec(),
        Doc2Vec(dm=False),
        Doc2Vec(dm_concat=True),
    ],
    ids=repr,
)
def test_deterministic_gives_equal_bits_at_any_number_of_workers(model, tmp_path):
    rows = topic_rows(10_000, length=50, vocabulary=800, purity=0.55)
    tags = (
        {"tags": [[row, f"topic{row % TOPICS}"] for row in range(len(rows))]}
        if isinstance(model, Doc2Vec) and not model.dm
        else {}
    )
    saved = set()
    for workers in (1, 2, 3, 16):
        model.set_params(vector_size=8, epochs=20, window=2, deterministic=True, workers=workers)
        model.fit(rows, callbacks=[lambda epoch: epoch.number == 4], **tags)
        model.set_params(workers=1).save(tmp_path / "model.w2v")
        saved.add((tmp_path / "model.w2v").read_bytes())
    assert len(saved) == 1
    if tags:
        documents = model.dv[range(1000)]
        assert agreement(documents, np.arange(1000) % TOPICS) > 0.9
    else:
        assert topic_agreement(model.wv) > 0.9
