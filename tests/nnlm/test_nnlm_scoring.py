import pickle
from collections import Counter

import numpy as np
import pytest
from toy_language import noise, numpy_log_chances, sentences, small

import w2vrs


@pytest.fixture(scope="module")
def model():
    return small(epochs=10, alpha=0.01).fit(sentences(600))


@pytest.mark.parametrize("order", [2, 5])
@pytest.mark.parametrize("softmax", ["full", "sampled"])
@pytest.mark.parametrize("direct", [False, True])
def test_a_numpy_forward_pass_reproduces_score(order, softmax, direct):
    model = small(order=order, softmax=softmax, direct=direct, negative=20).fit(noise(500, 900))
    assert len(model.wv) > 400
    text = [*noise(60, 2000, seed=1), ["w0"], ["never", "seen"], []]
    expected = [numpy_log_chances(model, sentence).sum() for sentence in text]
    np.testing.assert_allclose(model.score(text), expected, rtol=1e-5)


def test_contexts_reach_across_the_blocks_of_one_long_line(model):
    line = [word for sentence in sentences(70_000) for word in sentence]
    text = [["open1"], line, ["open2", "a1"]]
    expected = [numpy_log_chances(model, sentence).sum() for sentence in text]
    np.testing.assert_allclose(model.score(text), expected, rtol=1e-6)


def test_perplexity_counts_every_word_and_every_end(model):
    text = [["open1", "a0", "b0", "close1"], ["strange", "a1"]]
    assert model.perplexity(text) == pytest.approx(np.exp(-model.score(text).sum() / 8))


def test_blank_lines_and_written_ends_change_no_perplexity(model):
    clean = model.perplexity(["open1 a0", "open2 a1"])
    assert model.perplexity(["", "open1 a0 </s>", " ", "open2 a1"]) == pytest.approx(clean)
    assert model.perplexity(["open1 a0 </s> open2 a1"]) == pytest.approx(clean)


def test_an_end_inside_a_line_starts_a_sentence_but_no_row(model):
    parts = model.score(["open1 a0", "open2"])
    np.testing.assert_allclose(model.score(["open1 a0 </s> open2"]), [parts.sum()], rtol=1e-6)


def test_unknown_words_are_scored_as_unk_even_if_it_never_occurred(model):
    assert model.wv.counts[model.wv.key_to_index["<unk>"]] == 0
    strange, marked = model.score(["open1 strange b1", "open1 <unk> b1"])
    assert strange == pytest.approx(marked)
    assert np.isfinite(model.perplexity(["all of this is new"]))


def test_text_that_cannot_be_scored_is_an_error(model):
    with pytest.raises(ValueError, match="no words"):
        model.perplexity([])
    with pytest.raises(ValueError, match="tokenise"):
        model.perplexity([[1, 2], [3, 4]])


def test_predict_next_is_the_distribution_that_score_uses(model):
    sentence = ["open3", "a1", "strange", "close3", "a0", "a1"]
    steps = [dict(model.predict_next(sentence[:n], topn=None)) for n in range(len(sentence) + 1)]
    for step in steps:
        assert set(step) == set(model.wv)
        assert sum(step.values()) == pytest.approx(1, abs=1e-9)
        assert list(step.values()) == sorted(step.values(), reverse=True)
    words = zip(steps, [*sentence, "</s>"], strict=True)
    total = sum(np.log(step.get(word, step["<unk>"])) for step, word in words)
    assert total == pytest.approx(model.score([sentence])[0], rel=1e-5)


def test_predict_next_takes_a_line_or_keys(model):
    answers = model.predict_next("open3 a1 b2", topn=2)
    assert answers == model.predict_next(np.array(["open3", "a1", "b2"]))[:2]
    assert answers[0][0] == "close3"
    assert model.predict_next("a1 </s> open3") == model.predict_next(["open3"])
    assert model.predict_next("open3", topn=0) == []
    with pytest.raises(TypeError, match="context"):
        model.predict_next(3)
    with pytest.raises(TypeError, match="a key is"):
        model.predict_next([None])


def test_generate_continues_the_prompt_to_the_end_of_the_sentence(model):
    assert model.generate("open5 a1 b1", temperature=0) == ["close5"]
    assert model.generate(temperature=0, max_words=2)[0].startswith("open")
    assert len(model.generate(temperature=0, max_words=2)) == 2
    assert model.generate(max_words=0) == []
    assert model.generate(seed=4) == model.generate(seed=4)
    assert len({tuple(model.generate()) for _ in range(20)}) > 1
    with pytest.raises(ValueError, match="temperature"):
        model.generate(temperature=-1)


@pytest.mark.parametrize("temperature", [1, 3])
def test_generate_draws_from_the_tempered_distribution(model, temperature):
    keys, chances = zip(*model.predict_next("open1", topn=None), strict=True)
    tempered = np.array(chances) ** (1 / temperature)
    draws = (model.generate("open1", 1, temperature, seed) for seed in range(1500))
    seen = Counter(words[0] if words else "</s>" for words in draws)
    shares = [seen[key] / 1500 for key in keys]
    np.testing.assert_allclose(shares, tempered / tempered.sum(), atol=0.04)


@pytest.mark.parametrize("direct", [False, True])
def test_saved_mapped_and_pickled_models_score_alike(tmp_path, direct):
    text = sentences(50)
    model = small(direct=direct).fit(text, valid=sentences(10, seed=1))
    expected = model.score(text)
    # Settings are for the next fit, and say nothing about the arrays.
    model.set_params(order=3, direct=not direct).save(tmp_path / "model.w2v")
    copies = [w2vrs.load(tmp_path / "model.w2v", mmap=mmap) for mmap in (False, True)]
    for copy in [*copies, pickle.loads(pickle.dumps(model))]:
        np.testing.assert_array_equal(copy.score(text), expected)
        assert (copy.losses, copy.valid_perplexities) == (model.losses, model.valid_perplexities)
        assert copy.output_weights is copy.output_weights
        assert copy.output_weights.flags.c_contiguous
        assert copy.output_weights.shape == (len(model.wv), 21)


def test_vectors_of_another_size_are_an_error():
    model = small().fit(sentences(20))
    model.wv.vectors = model.wv.vectors[:, :3]
    with pytest.raises(ValueError, match="now has 3 columns"):
        model.predict_next("open1")
