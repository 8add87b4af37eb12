"""A language with a known perplexity, and the network in plain NumPy."""

import numpy as np

from w2vrs import NNLM

TOPICS, FILLERS = 8, 4
# A sentence is five predictions, of which the topic and two fillers are free choices.
BEST_PERPLEXITY = (TOPICS * FILLERS**2) ** (1 / 5)


def sentences(count, seed=0):
    """The last word follows from the first, so it takes three words of context."""
    draws = np.random.default_rng(seed).integers([TOPICS, FILLERS, FILLERS], size=(count, 3))
    return [[f"open{t}", f"a{a}", f"b{b}", f"close{t}"] for t, a, b in draws]


def noise(count, words, seed=0):
    """Sentences of Zipf-distributed words, with nothing to learn but their frequencies."""
    chances = 1 / np.arange(1, words + 1)
    rows = np.random.default_rng(seed).choice(words, (count, 9), p=chances / chances.sum())
    return [[f"w{word}" for word in row] for row in rows]


def small(**keywords):
    return NNLM(**{"vector_size": 10, "hidden_size": 21, "epochs": 2, "workers": 1, **keywords})


def numpy_log_chances(model, sentence):
    """The log-probability of each word of a sentence, and of its end."""
    index, n = model.wv.key_to_index, model.order - 1
    rows = [index.get(word, index["<unk>"]) for word in ["</s>"] * n + sentence + ["</s>"]]
    windows = np.lib.stride_tricks.sliding_window_view(rows, n + 1)
    x = model.wv.vectors[windows[:, :n]].reshape(len(windows), -1).astype(np.float64)
    z = np.tanh(x @ model.hidden_weights.T + model.hidden_bias)
    y = z @ model.output_weights.T + model.output_bias
    if model.direct:
        y += x @ model.direct_weights.T
    return y[np.arange(len(y)), windows[:, n]] - np.logaddexp.reduce(y, axis=1)
