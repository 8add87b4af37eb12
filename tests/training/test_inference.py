"""Doc2Vec's inference follows the model as it stands, and takes only what is a document."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from w2vrs import Doc2Vec, TaggedDocument

SMALL = {"vector_size": 8, "epochs": 2, "workers": 1, "sample": 0}


@pytest.fixture
def model(sentences):
    return Doc2Vec(**SMALL).fit(sentences)


@pytest.mark.parametrize("in_place", [True, False])
def test_inference_follows_a_change_to_a_word_vector(model, in_place):
    document = ["w0", "w8", "w16", "unknown"]
    before = model.infer_vector(document)
    vectors = model.wv.vectors if in_place else model.wv.vectors.copy()
    vectors[model.wv.get_index("w8"), 3] += 1
    model.wv.vectors = vectors
    after = model.infer_vector(document)
    assert not np.array_equal(after, before)
    assert np.array_equal(after, pickle.loads(pickle.dumps(model)).infer_vector(document))


def test_inference_needs_only_the_word_vectors_to_keep_their_width(model):
    model.dv.vectors = model.dv.vectors[:, :2]
    assert model.infer_vector(["w0"]).any()
    model.wv.vectors = model.wv.vectors[:, :4]
    with pytest.raises(ValueError, match="now has 4 columns"):
        model.infer_vector(["w0"])
