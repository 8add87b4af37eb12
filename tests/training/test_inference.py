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


def test_one_document_in_each_form(model):
    forms = "w0 w8", iter(["w0", "w8"]), {"w8", "w0"}, TaggedDocument("w0 w8", "tag")
    for form in forms:
        assert np.array_equal(model.infer_vector(form), model.transform([["w0", "w8"]])[0])


@pytest.mark.parametrize("document", [Path(__file__), b"w0", None, {"w0": 2}])
def test_what_is_no_document_is_refused(model, document):
    with pytest.raises(TypeError, match="doc_words must be a str or a list"):
        model.infer_vector(document)


def test_dbow_names_a_near_miss_though_it_has_no_word_vectors(sentences):
    with pytest.raises(KeyError, match="160 keys, but the str 'w0' is"):
        Doc2Vec(dm=False, hs=True, **SMALL).fit(sentences).huffman("W0")
