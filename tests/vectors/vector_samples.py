"""Inputs that the tests of vectors share."""

import numpy as np

from w2vrs import KeyedVectors


def random_vectors(rows=200, width=37, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, width)).astype(np.float32)
    return KeyedVectors([f"w{row}" for row in range(rows)], values)


def as_gensim(wv):
    from gensim.models import KeyedVectors as Peer

    peer = Peer(wv.vector_size)
    peer.add_vectors(wv.index_to_key, wv.vectors.copy())
    return peer


def assert_same(left, right):
    assert left.index_to_key == right.index_to_key
    assert left.vectors.shape == right.vectors.shape
    assert left.vectors.tobytes() == right.vectors.tobytes()
