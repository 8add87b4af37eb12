import numpy as np
import pandas as pd
import pytest

from corpora import TOPICS, agreement, topic_sentences, write_lines
from w2vrs import Doc2Vec, TaggedDocument

VARIANTS = [
    {},
    {"dm_mean": False},
    {"dm_concat": True, "window": 2},
    {"dm": False, "window": 0},
    {"dm": False, "dbow_words": True},
]


@pytest.fixture(scope="module")
def documents():
    """Any purer, and a window would tell the topic, leaving PV-DM's tags nothing to learn."""
    return topic_sentences(400, length=60, purity=0.6)


def small(**keywords):
    return Doc2Vec(**{"vector_size": 16, "workers": 1, **keywords})


@pytest.mark.parametrize("hs", [False, True])
@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_every_variant_learns_and_infers_at_its_defaults(documents, variant, hs):
    model = small(hs=hs, **variant).fit(documents)
    topics = np.arange(400) % TOPICS
    assert agreement(model.dv.vectors, topics) > 0.9
    inferred = model.transform(topic_sentences(80, length=60, purity=0.6, seed=1))
    nearest = [model.dv.most_similar(vector, topn=1)[0][0] for vector in inferred]
    assert (topics[nearest] == topics[:80]).mean() > 0.9


def test_the_sum_differs_from_the_mean(documents):
    mean, total = (
        small(dm_mean=flag, alpha=0.02, epochs=2).fit(documents) for flag in (True, False)
    )
    assert not np.allclose(mean.dv.vectors, total.dv.vectors, atol=1e-4)


def test_plain_dbow_has_no_word_vectors(documents):
    model = small(dm=False, epochs=1).fit(documents)
    with pytest.raises(ValueError, match="dbow_words=True"):
        _ = model.wv
    with pytest.raises(ValueError, match="dbow_words=True"):
        model.fit(documents, freeze=["w0"])


def test_concatenation_widens_theta(documents):
    model = small(dm_concat=True, vector_size=7, window=(2, 1), epochs=1).fit(documents)
    assert model.theta_neg.shape == (len(model.wv), 28)


def test_tags_of_any_kind(documents):
    tags = ["doc17", 10**12, ["a", np.int64(7), "doc17"], ("a", "a"), "</s>"]
    expected = ["doc17", 10**12, "a", 7, "</s>"]
    tagged = [TaggedDocument(words, tag) for words, tag in zip(documents, tags, strict=False)]
    beside = small(min_count=1).fit(documents[:5], tags=pd.Series(tags))
    assert beside.dv.index_to_key == expected
    assert beside.dv.counts.tolist() == [120, 60, 120, 60, 60]
    for corpus in (tagged, iter(tagged)):
        assert np.array_equal(small(min_count=1).fit(corpus).dv.vectors, beside.dv.vectors)
    assert np.array_equal(beside.transform(iter(tagged)), beside.transform(documents[:5]))


def test_a_shared_tag_learns_its_documents_topic(documents):
    tags = [[number, f"topic{number % TOPICS}"] for number in range(400)]
    model = small(dm=False).fit(documents, tags=tags)
    labels = [f"topic{topic}" for topic in range(TOPICS)]
    found = [
        model.dv.most_similar(vector, among=labels, topn=1)[0][0]
        for vector in model.transform(documents[:TOPICS])
    ]
    assert found == labels


@pytest.mark.parametrize(
    ("tags", "error", "named"),
    [
        (["a", "b"], ValueError, "3 documents, but tags for 2"),
        (list("abcd"), ValueError, "3 documents, but tags for 4"),
        ("abc", TypeError, "tags"),
        (["a", None, "c"], TypeError, "document 1"),
        (["a", "b", []], ValueError, "document 2"),
    ],
)
def test_bad_tags(documents, tags, error, named):
    with pytest.raises(error, match=named):
        small().fit(documents[:3], tags=tags)


@pytest.mark.parametrize("workers", [1, 3, 64])
def test_line_n_is_tag_n(tmp_path, workers):
    lines = topic_sentences(3000, length=60)
    lines[0], lines[1500], lines[1501], lines[-1] = [], [], ["unknown"], []
    lines[8] *= 400
    model = small(dm=False, workers=workers, epochs=30).fit(
        write_lines(tmp_path / "documents", lines)
    )
    assert model.dv.index_to_key == list(range(3000))
    has_vector = model.dv.vectors.any(axis=1)
    assert np.flatnonzero(~has_vector).tolist() == [0, 1500, 1501, 2999]
    assert agreement(model.dv.vectors[has_vector], np.flatnonzero(has_vector) % TOPICS) > 0.99


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_inference_depends_only_on_model_document_and_seed(documents, variant):
    model = small(epochs=3, **variant).fit(documents)
    theta = model.theta_neg.copy()
    batch = model.set_params(workers=4).transform([*documents, ["unknown"], []])
    for number in (0, 136, 399, 399):
        assert np.array_equal(model.infer_vector(documents[number]), batch[number])
    assert np.array_equal(model.infer_vector(" ".join(["unknown", *documents[5]])), batch[5])
    assert not batch[400:].any()
    assert np.array_equal(model.theta_neg, theta)
    assert not np.array_equal(model.infer_vector(documents[0], epochs=4), batch[0])
    assert not np.array_equal(model.set_params(seed=2).infer_vector(documents[0]), batch[0])
    with pytest.raises(ValueError, match="epochs"):
        model.infer_vector(documents[0], epochs=0)


def test_frequent_words_alone_still_infer_a_vector(documents):
    model = small(sample=1e-7, epochs=2).fit(documents)
    assert model.infer_vector(["w0"]).any()


def test_a_diverging_inference_names_its_own_rate(documents):
    with pytest.raises(ValueError, match="alpha=1e30"):
        small(epochs=1).fit(documents).transform(documents[:2], alpha=1e30)


def test_partial_fit_adds_documents(documents):
    model = small(dm=False).fit(documents[:200])
    old, inferred = model.dv.vectors, model.infer_vector(documents[0])
    model.partial_fit(documents[200:399]).partial_fit(documents[399:], tags=["last"])
    assert model.dv.index_to_key == [*range(399), "last"]
    assert np.array_equal(model.dv.vectors[:200], old)
    assert agreement(model.dv.vectors, np.arange(400) % TOPICS) > 0.9
    assert not np.array_equal(model.infer_vector(documents[0]), inferred)


def test_a_default_tag_never_joins_an_earlier_one(documents):
    model = small(epochs=1).fit(documents[:2], tags=[1, 2])
    with pytest.raises(ValueError, match="default tag, 2"):
        model.partial_fit(documents[:1])
