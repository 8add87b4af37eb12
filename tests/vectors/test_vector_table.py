import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from vector_samples import as_gensim, random_vectors

from w2vrs import KeyedVectors


def test_an_int_is_a_key_and_never_a_row():
    wv = KeyedVectors([5, 0, "7", 10**30], np.eye(4), counts=[4, 3, 2, 1])
    assert_array_equal(wv[0], [0, 1, 0, 0])
    assert_array_equal(wv[np.array([0, 5])], np.eye(4)[[1, 0]])
    assert list(wv) == wv.index_to_key == [5, 0, "7", 10**30]
    assert wv.key_to_index["7"] == wv.get_index("7") == 2
    assert (len(wv), wv.vector_size, wv.counts.dtype) == (4, 4, np.int64)
    assert [key in wv for key in (1, 5, np.int8(5), 7, None, 5.0)] == [0, 1, 1, 0, 0, 0]
    with pytest.raises(KeyError, match=r"7 is not .* the str '7' is"):
        wv[7]
    with pytest.raises(KeyError, match=r"'5' is not .* the int 5 is"):
        wv["5"]


def test_the_matrix_is_shared_and_looked_up_rows_are_not():
    values = np.ones((2, 3), np.float32)
    wv = KeyedVectors(["a", "b"], values)
    wv["a"][:] = 9
    assert wv.vectors is values
    assert (values == 1).all()
    assert KeyedVectors(["a", "b", "c"], values.T).vectors.flags.c_contiguous


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ((["a", "a"], np.eye(2)), ValueError, "rows 0 and 1"),
        (("ab", np.eye(2)), TypeError, "list of keys"),
        ((["a", 1.5], np.eye(2)), TypeError, "1.5"),
        ((["a"], np.eye(2)), ValueError, r"\(2, 2\)"),
        ((["a"], [["x"]]), TypeError, "real numbers"),
        ((["a"], [[1]], [1, 2]), ValueError, "counts"),
        ((["a"], [[1]], [-1]), ValueError, "-1"),
    ],
)
def test_bad_contents(arguments, error, words):
    with pytest.raises(error, match=words):
        KeyedVectors(*arguments)


def test_helpers_equal_gensims():
    wv = random_vectors()
    peer, some = as_gensim(wv), ["w1", "w5", "unknown", "w9", "w20"]
    calls = [
        ("similarity", "w1", "w2"),
        ("distance", "w1", "w2"),
        ("n_similarity", some, ["w3", "w4"]),
        ("get_vector", "w1", True),
        ("get_normed_vectors",),
        ("get_mean_vector", some),
        ("get_mean_vector", ["unknown"]),
        ("get_mean_vector", [*some, wv["w7"]], [1, -2, 3, 0.5, 1, 2]),
        ("get_mean_vector", some, None, False, True),
    ]
    for name, *arguments in calls:
        assert_allclose(getattr(wv, name)(*arguments), getattr(peer, name)(*arguments), atol=1e-6)
    for start in range(20):
        words = wv.index_to_key[start : start + 5]
        assert wv.doesnt_match(words) == peer.doesnt_match(words)


def test_helpers_refuse_what_has_no_answer():
    wv = random_vectors()
    with pytest.raises(KeyError, match="nope"):
        wv.n_similarity(["nope"], ["w1"])
    with pytest.raises(KeyError, match="nope"):
        wv.get_mean_vector(["w1", "nope"], ignore_missing=False)
    with pytest.raises(TypeError, match="list of keys"):
        wv.doesnt_match("w1 w2 w3")
    with pytest.raises(ValueError, match="empty"):
        wv.doesnt_match([])


def test_align_to_undoes_a_rotation():
    wv = random_vectors(100, 8)
    rotation = np.linalg.qr(np.random.default_rng(1).normal(size=(8, 8))).Q
    other = KeyedVectors(wv.index_to_key[:49:-1], (wv.vectors @ rotation)[:49:-1])
    before = wv.vectors.copy()
    for keys in None, other.index_to_key[:10]:
        assert_allclose(wv.align_to(other, keys).vectors, before @ rotation, atol=1e-5)
    assert_array_equal(wv.vectors, before)
    with pytest.warns(UserWarning, match="2 shared keys"):
        wv.align_to(other, ["w60", "w61"])
    with pytest.raises(ValueError, match="no shared key"):
        wv.align_to(KeyedVectors(["x"], np.ones((1, 8))))
    with pytest.raises(ValueError, match="8 and 9"):
        wv.align_to(random_vectors(100, 9))


def test_embedding_matrix():
    wv = random_vectors()
    wv.vectors = wv.vectors * 3 + 5
    keys = ["<pad>", "w7", "w2", "w7"]
    assert_array_equal(wv.embedding_matrix(keys), [np.zeros(37), *wv[keys[1:]]])
    assert_allclose(wv.embedding_matrix(keys, "mean")[0], wv.vectors.mean(axis=0), rtol=1e-5)
    assert_array_equal(wv.embedding_matrix({"w7": 2, "w2": 1})[1:], wv[["w2", "w7"]])
    drawn = wv.embedding_matrix(["w1", *range(300)], "random")
    assert_array_equal(drawn, wv.embedding_matrix(["w1", *range(300)], "random"))
    assert_allclose([drawn.mean(), drawn.std()], [5, 3], rtol=0.05)
    with pytest.raises(KeyError, match="<pad>"):
        wv.embedding_matrix(keys, "error")
    with pytest.raises(KeyError, match="'w2' is"):
        wv.embedding_matrix(["W1", "W2"])
