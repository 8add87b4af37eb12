import numpy as np
import pytest
from toy_language import BEST_PERPLEXITY, noise, sentences, small

from w2vrs import NNLM, NotFittedError


@pytest.mark.parametrize(
    "keywords", [{}, {"softmax": "sampled"}, {"direct": True}], ids=["plain", "sampled", "direct"]
)
def test_the_defaults_learn_a_small_language(keywords):
    model = NNLM(**keywords).fit(sentences(600))
    assert 0.99 < model.perplexity(sentences(300, seed=1)) / BEST_PERPLEXITY < 1.05
    assert len(model.losses) == model.epochs
    assert model.losses[-1] < model.losses[0]


def test_a_small_sample_is_corrected_for():
    # Uncorrected, the words that are drawn most would be pushed far below their frequencies.
    text, held_out = noise(4000, 300), noise(500, 300, seed=1)
    full = small(batch_size=8).fit(text).perplexity(held_out)
    model = small(batch_size=8, softmax="sampled", negative=10).fit(text)
    assert model.perplexity(held_out) == pytest.approx(full, rel=0.02)
    assert model.losses[-1] < np.log(18)


def test_unk_learns_from_the_dropped_words_and_its_own():
    rare = [["the", f"rare{n}", "ran"] for n in range(100)]
    model = small(epochs=5).fit([*rare, ["the", "<unk>", "ran"], *[["we", "sat"]] * 50])
    counts = dict(zip(model.wv, model.wv.counts, strict=True))
    assert counts == {"the": 101, "ran": 101, "we": 50, "sat": 50, "<unk>": 101, "</s>": 151}
    assert model.predict_next("the")[0][0] == "<unk>"
    assert model.predict_next("the stranger")[0][0] == "ran"


def test_max_final_vocab_leaves_room_for_the_marks():
    model = small(max_final_vocab=3).fit(["e d c b a"] * 3)
    assert list(model.wv) == ["e", "d", "c", "<unk>", "</s>"]


def test_integer_keys_stay_integers():
    model = small(epochs=10).fit(np.array([[7, 0, 5, -1]] * 60))
    assert model.generate([7], temperature=0) == [0, 5]


def test_valid_keeps_the_best_epoch_and_stops():
    valid, seen = noise(100, 50, seed=1), []
    model = small(epochs=60, dropout=0, weight_decay=0, alpha=0.01, patience=3)
    model.fit(noise(60, 50), valid=iter(valid), callbacks=[lambda epoch: seen.append(epoch.model)])
    history = model.valid_perplexities
    best = int(np.argmin(history))
    assert len(history) == len(model.losses) == best + 1 + 3 < 60
    assert model.perplexity(valid) == history[best]
    assert [snapshot.perplexity(valid) for snapshot in seen] == history
    np.testing.assert_array_equal(model.wv.vectors, seen[best].wv.vectors)


def test_a_valid_corpus_with_no_words_is_an_error():
    with pytest.raises(ValueError, match="valid has no words"):
        small().fit(sentences(10), valid=[])


def test_callbacks_see_each_epoch_and_can_stop():
    seen = []

    def watch(epoch):
        seen.append((epoch.number, epoch.loss))
        epoch.model.output_bias[:] = 0
        return epoch.number == 2

    model = small(epochs=5).fit(sentences(50), callbacks=[watch])
    assert seen == list(enumerate(small(epochs=5).fit(sentences(50)).losses[:2], 1))
    assert len(model.losses) == 2


def test_dropout_and_weight_decay_each_curb_overfitting():
    def overfit(**keywords):
        model = small(**{"epochs": 20, "dropout": 0, "weight_decay": 0, **keywords})
        return model.fit(noise(100, 50)).perplexity(noise(200, 50, seed=1))

    assert max(overfit(dropout=0.5), overfit(weight_decay=2)) < 0.9 * overfit()


@pytest.mark.parametrize("softmax", ["full", "sampled"])
def test_a_seed_fixes_the_result_and_workers_only_round_it(softmax):
    def train(**keywords):
        sizes = {"hidden_size": 128, "batch_size": 512, "epochs": 1}
        return small(softmax=softmax, **sizes, **keywords).fit(noise(1000, 900)).wv.vectors

    np.testing.assert_array_equal(train(workers=3), train(workers=3))
    np.testing.assert_allclose(train(workers=64), train(workers=1), atol=1e-3)
    assert not np.allclose(train(seed=2), train(), atol=1e-3)


def test_blank_lines_change_nothing():
    lines = [" ".join(sentence) for sentence in sentences(2000)]
    spaced = [line for each in lines for line in ("", each)]
    np.testing.assert_array_equal(small().fit(spaced).wv.vectors, small().fit(lines).wv.vectors)


def test_one_line_longer_than_the_shuffle_buffer_is_trained_to_its_end():
    line = np.concatenate([np.tile([1, 2], 1_100_000), np.tile([3, 4, 5], 20_000)])
    model = small(order=2, vector_size=4, hidden_size=4, epochs=1, dropout=0).fit(line[None])
    assert model.generate([1], 3, temperature=0) == [2, 1, 2]
    assert model.generate([3], 3, temperature=0) == [4, 5, 3]


@pytest.mark.parametrize("softmax", ["full", "sampled"])
@pytest.mark.parametrize("alpha", [10, 1e30, 1e300])
def test_divergence_is_an_error(alpha, softmax):
    model = small(alpha=alpha, softmax=softmax)
    with pytest.raises(ValueError, match="diverged"):
        model.fit(sentences(50))
    with pytest.raises(NotFittedError):
        model.perplexity(sentences(1))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("order", 1),
        ("hidden_size", 0),
        ("vector_size", 10**9),
        ("direct", 2),
        ("softmax", "hierarchical"),
        ("negative", 0),
        ("ns_exponent", 2),
        ("patience", 0),
        ("batch_size", 0),
        ("alpha", 0),
        ("dropout", 1),
        ("weight_decay", -1),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        small(**{name: value}).fit(sentences(5))


def test_sizes_beyond_any_memory_are_an_error():
    with pytest.raises(MemoryError):
        NNLM(order=256, vector_size=65_536, hidden_size=65_536).fit(sentences(5))
