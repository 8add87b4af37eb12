import numpy as np
import pytest
from gensim.models import KeyedVectors as GensimVectors

from corpora import topic_agreement, topic_rows, write_lines
from w2vrs import TaggedDocument, Word2Vec

MODES = [{"sg": sg, "hs": hs} for sg in (False, True) for hs in (False, True)]


def small(**keywords):
    return Word2Vec(**{"vector_size": 20, "workers": 1, "sample": 0, **keywords})


def log_sigmoid(z):
    return -np.logaddexp(0, -z)


@pytest.mark.parametrize(
    "keywords",
    [
        *MODES,
        {"sg": 1, "hs": 1, "negative": 3},
        {"cbow_mean": False, "share_negatives": False, "ns_exponent": 1},
        {"ns_exponent": -0.5, "sg": True},
        {"window": (0, 3)},
        {"window": 10**6, "shrink_windows": False, "sg": True},
        {"window": 10**18, "workers": -1},
    ],
    ids=str,
)
def test_every_mode_learns(sentences, keywords):
    model = small(**keywords).fit(sentences)
    assert topic_agreement(model.wv) > 0.9
    assert len(model.losses) == 5
    assert model.losses[-1] < model.losses[0] < np.log(2)


@pytest.mark.parametrize("keywords", [{}, {"hs": True}, {"hs": True, "negative": 2}], ids=str)
def test_arrays_are_plain_and_shared(sentences, keywords):
    model = small(vector_size=7, **keywords).fit(sentences)
    words = len(model.wv)
    rows = {"theta_neg": words, "theta_hs": words - 1}
    trained = {"theta_neg": keywords != {"hs": True}, "theta_hs": "hs" in keywords}
    for name in rows:
        array = getattr(model, name)
        assert (array is not None) == trained[name]
        if array is not None:
            assert (array.shape, array.dtype, array.flags.c_contiguous) == (
                (rows[name], 7),
                np.float32,
                True,
            )
            assert array is getattr(model, name)
    assert model.wv.vectors is model.wv.vectors
    assert model.wv.counts.sum() == sum(map(len, sentences))
    assert (np.diff(model.wv.counts) <= 0).all()


def test_gensim_reads_what_we_train(sentences, tmp_path):
    wv = small().fit(write_lines(tmp_path / "corpus.txt", sentences)).wv
    wv.save_word2vec_format(tmp_path / "vectors.bin", binary=True)
    theirs = GensimVectors.load_word2vec_format(tmp_path / "vectors.bin", binary=True)
    assert theirs.index_to_key == wv.index_to_key
    assert np.array_equal(theirs.vectors, wv.vectors)


@pytest.mark.parametrize(
    ("keywords", "error", "named"),
    [
        ({"window": 0}, ValueError, "window"),
        ({"window": (0, 0)}, ValueError, "window"),
        ({"window": (1, 2, 3)}, ValueError, "window"),
        ({"window": 2.5}, TypeError, "window"),
        ({"negative": 0}, ValueError, "negative=0"),
        ({"negative": -1}, ValueError, "negative"),
        ({"sg": 2}, ValueError, "sg"),
        ({"hs": "no"}, TypeError, "hs"),
        ({"sample": 10}, ValueError, "sample"),
        ({"max_final_vocab": 0}, ValueError, "max_final_vocab"),
        ({"ns_exponent": float("inf")}, ValueError, "ns_exponent"),
    ],
    ids=str,
)
def test_bad_settings_are_named(sentences, keywords, error, named):
    with pytest.raises(error, match=named):
        Word2Vec(**keywords).fit(sentences)


@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize("alpha", [3, 100, 1e30, 1e300])
def test_blown_up_vectors_are_never_a_result(sentences, mode, alpha):
    with pytest.raises(ValueError, match="diverged"):
        small(alpha=alpha, **mode).fit(sentences)


def test_max_final_vocab_keeps_the_first_seen_of_equals():
    model = small(max_final_vocab=3, min_count=0).fit([list("edcba")] * 4)
    assert model.wv.index_to_key == list("edc")


def test_a_corpus_whose_pairs_all_hold_a_dropped_word_is_refused():
    with pytest.raises(ValueError, match="min_count=5"):
        Word2Vec().fit([["user", f"item{number}"] for number in range(50)])


@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.filterwarnings("ignore:nothing was trained")
def test_a_vocabulary_of_one_word_trains(mode):
    assert small(**mode).fit([["a"] * 9]).wv.vectors.shape == (1, 20)


@pytest.mark.parametrize("separator", ["\n", " </s> "])
def test_no_window_crosses_a_sentence_s_end(separator):
    def vector_of_loner(epochs):
        text = separator.join(["a b", "loner"] * 50)
        return small(epochs=epochs).fit(text.split("\n")).wv["loner"]

    assert np.array_equal(vector_of_loner(1), vector_of_loner(2))


def test_a_window_has_its_sides():
    # Only "first" is ever to the left of a word, so only it is an input.
    one, two = (
        small(window=(1, 0), epochs=epochs).fit([["first", "last"]] * 50).wv for epochs in (1, 2)
    )
    assert np.array_equal(one["last"], two["last"])
    assert not np.array_equal(one["first"], two["first"])


def test_huffman_paths_give_a_distribution(sentences):
    model = small(hs=True).fit(sentences)
    x = model.wv["w0"].astype(np.float64)
    chances = {}
    for key in model.wv:
        code, path = model.huffman(key)
        chances[key] = np.exp(
            log_sigmoid((1 - 2 * np.array(code)) * (model.theta_hs[path] @ x)).sum()
        )
    assert sum(chances.values()) == pytest.approx(1)
    assert dict(model.predict_output_word(["w0", "unknown"], topn=None)) == pytest.approx(
        chances, rel=1e-4
    )
    with pytest.raises(KeyError, match="absent"):
        model.huffman("absent")
    with pytest.raises(ValueError, match="hs=True"):
        small().fit(sentences).huffman("w0")


@pytest.mark.parametrize("keywords", [{"sg": True}, {}, {"cbow_mean": False}], ids=str)
def test_score_and_losses_follow_the_formulas(sentences, keywords):
    model = small(hs=True, window=(2, 1), shrink_windows=False, **keywords).fit(sentences)

    def terms(sentence):
        for at, word in enumerate(sentence):
            context = model.wv[sentence[max(0, at - 2) : at] + sentence[at + 1 : at + 2]]
            xs = context if model.sg else [context.mean(0) if model.cbow_mean else context.sum(0)]
            code, path = model.huffman(word)
            for x in xs:
                yield from log_sigmoid((1 - 2 * np.array(code)) * (model.theta_hs[path] @ x))

    first, second = sentences[:2]
    scores = model.score([first, [], ["unknown", *second], [*first, "</s>", *second]])
    one, two = sum(terms(first)), sum(terms(second))
    assert scores == pytest.approx([one, 0, two, one + two], rel=1e-4)
    mean_loss = -np.mean([term for sentence in sentences[:300] for term in terms(sentence)])
    assert model.losses[-1] == pytest.approx(mean_loss, rel=0.05)


def test_score_needs_hierarchical_softmax(sentences):
    with pytest.raises(ValueError, match="hs=True"):
        small().fit(sentences).score(sentences)


def test_predict_output_word_is_a_softmax(sentences):
    model = small().fit(sentences)
    logits = model.theta_neg @ model.wv[["w1", "w9"]].mean(0)
    best = model.predict_output_word(["w1", "w9"], topn=3)
    assert [key for key, _ in best] == [
        model.wv.index_to_key[row] for row in np.argsort(-logits)[:3]
    ]
    assert best[0][1] == pytest.approx(np.exp(logits.max()) / np.exp(logits).sum(), rel=1e-5)
    with pytest.raises(KeyError, match="absent"):
        model.predict_output_word(["absent"])


def test_transform_gives_means(sentences):
    model = small().fit(sentences)
    means = model.transform([["w1", "absent", "w2", "w2"], ["absent"], []])
    assert np.allclose(means, [model.wv[["w1", "w2", "w2"]].mean(0), np.zeros(20), np.zeros(20)])
    assert model.transform([]).shape == (0, 20)
    assert not model.transform([["absent"]]).any()
    with pytest.raises(ValueError, match="none of the tokens"):
        model.transform([[1, 2], [3]])


def test_transform_keeps_the_order_on_many_threads():
    rows = topic_rows(5000)
    model = small(epochs=1, workers=8).fit(rows)
    assert np.allclose(
        model.transform(rows), model.wv[rows.ravel()].reshape(5000, 12, 20).mean(1), atol=1e-6
    )


@pytest.mark.parametrize("words", ["the cat sat", ["the", "cat", "sat"]])
def test_a_tagged_document_is_not_read_as_two_tokens(words):
    with pytest.raises(TypeError, match=r"document\.words"):
        Word2Vec().fit([TaggedDocument(words, "tag")] * 9)
