import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from vector_samples import as_gensim, random_vectors

from w2vrs import KeyedVectors


@pytest.fixture
def wv():
    return random_vectors()


def assert_same_answers(ours, theirs):
    assert [key for key, _ in ours] == [key for key, _ in theirs]
    assert_allclose([s for _, s in ours], [s for _, s in theirs], rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("width", [3, 16, 37, 300])
def test_most_similar_equals_gensims(width):
    wv = random_vectors(1500, width)
    peer = as_gensim(wv)
    for keywords in [
        {"positive": "w3"},
        {"positive": ["w3", "w4"], "negative": ["w5"], "topn": 25},
        {"positive": [("w3", 2.5), "w4"], "negative": [("w5", -0.5)]},
        {"positive": [wv["w3"], "w4"], "restrict_vocab": 100},
        {"positive": wv[["w3", "w4"]]},
        {"negative": "w3"},
    ]:
        assert_same_answers(wv.most_similar(**keywords), peer.most_similar(**keywords))
    assert_allclose(wv.most_similar("w3", topn=None), peer.most_similar("w3", topn=None), atol=1e-6)
    assert_same_answers(wv.similar_by_vector(wv["w3"]), peer.similar_by_vector(wv["w3"]))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_cosmul_equals_gensims(wv):
    for terms in (["w1", "w2"], ["w3"]), (["w1", wv.get_vector("w2", norm=True)], []):
        expected = as_gensim(wv).most_similar_cosmul(*terms)
        assert_same_answers(wv.most_similar_cosmul(*terms), expected)
    assert_same_answers(wv.most_similar_cosmul([("w1", 2)]), wv.most_similar_cosmul(["w1", "w1"]))


def test_a_weight_that_would_add_a_negative_term_is_pointed_out(wv):
    with pytest.warns(UserWarning, match="write -0.5"):
        ours = wv.most_similar(["w1"], [("w2", 0.5)])
    assert_same_answers(ours, as_gensim(wv).most_similar(["w1"], [("w2", 0.5)]))


def test_the_forms_of_a_query():
    wv = KeyedVectors([10, 20, 30, 40], [[1, 0], [0, 1], [1, 0.9], [-1, 0]])
    for keys in (10, 20), np.array([10, 20]), {10, 20}, iter([10, 20]), {10: 1, 20: 1}:
        assert [key for key, _ in wv.most_similar(keys)] == [30, 40]
    for vector in [10.0, 20.0], np.array([10.0, 20.0]), [[10.0, 20]]:
        assert len(wv.most_similar(vector)) == 4
    assert wv.most_similar((10, -1.0))[0] == wv.most_similar([(10, -1)])[0] == (40, 1)
    assert wv.most_similar(np.int64(10)) == wv.similar_by_key(10)


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"positive": "nope"}, KeyError, "'nope'"),
        ({}, ValueError, "empty"),
        ({"positive": np.ones(5)}, ValueError, r"37 values.*\(5,\)"),
        ({"positive": np.full(37, np.nan)}, ValueError, "nan"),
        ({"positive": [None]}, TypeError, "None"),
        ({"positive": 1.5}, TypeError, "1.5"),
        ({"positive": "w1", "topn": -1}, ValueError, "topn"),
        ({"positive": "w1", "restrict_vocab": 0}, ValueError, "restrict_vocab"),
        ({"positive": "w1", "among": "w2"}, TypeError, "among"),
    ],
)
def test_bad_queries(wv, keywords, error, words):
    with pytest.raises(error, match=words):
        wv.most_similar(**keywords)


def test_among_limits_the_answers(wv):
    among = ["w150", "nope", "w1", "w7", "w7", "w30"]
    everything = wv.most_similar("w1", topn=len(wv))
    assert wv.most_similar("w1", among=among) == [a for a in everything if a[0] in among]
    assert {key for key, _ in wv.most_similar("w1", (), 9, 100, among)} == {"w7", "w30"}
    assert wv.most_similar("w1", among=[]) == []
    cosines = wv.most_similar("w1", topn=None)
    assert_array_equal(wv.most_similar("w1", topn=None, among=among), cosines[[1, 7, 30, 150]])


def test_changes_in_place_show_in_the_next_query(wv):
    wv.most_similar("w0"), wv.neighbors(["w0"])
    wv.vectors[99] = wv.vectors[0] * 100
    assert wv.most_similar("w0")[0] == ("w99", pytest.approx(1))
    assert [a[0, 0] for a in wv.neighbors(["w0"])] == [99, pytest.approx(1)]


def test_zero_tiny_and_huge_vectors_and_odd_topn(wv):
    wv.vectors[1:4] = wv.vectors[0] * np.float32([[0], [1e-30], [1e30]])
    assert_allclose(wv.most_similar("w0", topn=None)[:4], [1, 0, 1, 1], atol=1e-6)
    assert_allclose(wv.neighbors(["w0"], 3, ["w1", "w2", "w3"])[1], [[1, 1, 0]], atol=1e-6)
    assert wv.most_similar("w1", topn=2) == [("w0", 0), ("w2", 0)]
    assert wv.similarity("w0", "w1") == 0
    assert np.isfinite(wv.most_similar_cosmul("w1", topn=None)).all()
    assert np.isfinite(wv.get_normed_vectors()).all()
    assert len(wv.most_similar("w0", topn=10**18)) == len(wv) - 1
    assert wv.most_similar("w0", topn=0) == []


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_query_copies_the_matrix():
    code = """if True:
        import numpy as np, w2vrs
        peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
        wv = w2vrs.KeyedVectors(range(20_000), np.ones((20_000, 1000), np.float32))
        before = peak()
        wv.most_similar(0), wv.most_similar_cosmul(0), wv.neighbors([0, 1], workers=2)
        print((peak() - before) / wv.vectors.nbytes)
    """
    assert float(subprocess.check_output([sys.executable, "-c", code])) < 0.1


@pytest.mark.parametrize(("rows", "workers"), [(5, 1), (700, 3), (2500, 2)])
def test_neighbors_are_exact(rows, workers):
    wv = random_vectors(rows, 21)
    units = wv.get_normed_vectors().astype(float)
    cosines = units @ units.T
    np.fill_diagonal(cosines, -np.inf)
    indices, scores = wv.neighbors(topn=4, workers=workers)
    assert_allclose(scores, -np.sort(-cosines)[:, :4], atol=1e-6)
    assert_allclose(np.take_along_axis(cosines, indices, 1), scores, atol=1e-6)


def test_ties_go_by_row_on_any_number_of_threads():
    wv = KeyedVectors(range(6000), np.tile(random_vectors(3, 1000).vectors, (2000, 1)))
    assert wv.neighbors([3], 4, workers=4)[0].tolist() == [[0, 6, 9, 12]]
    assert [key for key, _ in wv.most_similar(3, topn=4)] == [0, 6, 9, 12]


def test_neighbors_of_keys_and_vectors(wv):
    indices, scores = wv.neighbors(["w1", wv["w1"]], 3, among=["w1", "w2", "nope"])
    assert indices.tolist() == [[2, 200, 200], [1, 2, 200]]
    assert np.isneginf(scores).tolist() == [[False, True, True], [False, False, True]]
    assert wv.neighbors(wv.vectors[::-1].astype(float), 1)[0][:, 0].tolist() == [*range(200)][::-1]
    assert wv.neighbors([], 3)[0].shape == wv.neighbors(np.zeros((0, 37)), 3)[1].shape == (0, 3)
    assert wv.neighbors("w1", 0)[0].shape == (1, 0)
    assert wv.neighbors(["w1"], 1, among=[])[0].tolist() == [[200]]
    with pytest.raises(MemoryError):
        wv.neighbors(topn=10**16)


def answers(wv):
    return wv.most_similar("w1"), wv.neighbors(["w1"], workers=2)[0].tolist()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_queries_from_threads_and_after_fork():
    wv = random_vectors(5000, 1000)
    expected = answers(wv)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answers, [wv] * 8)) == [expected] * 8
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(answers(wv) != expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_ctrl_c_ends_a_long_search():
    wv = KeyedVectors(range(500_000), random_vectors(1000, 16).vectors.repeat(500, axis=0))
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        wv.neighbors(topn=1, workers=1)


@pytest.mark.parametrize("seed", range(5))
def test_cluster_finds_directions_whatever_the_lengths(seed):
    random = np.random.default_rng(seed)
    groups = np.arange(1200) % 12
    points = random.normal(size=(12, 30))[groups] + random.normal(size=(1200, 30)) * 0.2
    wv = KeyedVectors(range(1200), points * random.lognormal(0, 2, (1200, 1)))
    assert_array_equal(wv.cluster(12, seed), groups)


def test_cluster_fills_every_cluster_and_repeats_itself(wv):
    assert_array_equal(wv.cluster(7, workers=1), wv.cluster(7, workers=3))
    assert wv.cluster(200).tolist() == [*range(200)]
    assert set(KeyedVectors(range(9), np.zeros((9, 2))).cluster(4)) == {0, 1, 2, 3}
    with pytest.raises(ValueError, match="200, not 201"):
        wv.cluster(201)
    wv.vectors[5, 0] = np.nan
    with pytest.raises(ValueError, match="row 5"):
        wv.cluster(2)
