"""Seeded corpora whose structure is known, and how well vectors recover it."""

import numpy as np

TOPICS = 8


def topic_rows(sentences, length=12, vocabulary=160, purity=0.8, seed=0):
    """Each row is mostly the words of one topic. A word's topic is its number modulo TOPICS."""
    random = np.random.default_rng(seed)
    shape = (sentences, length)
    chances = 1 / np.arange(1, vocabulary // TOPICS + 1)
    ranks = random.choice(len(chances), shape, p=chances / chances.sum())
    own = np.arange(sentences)[:, None] % TOPICS
    return ranks * TOPICS + np.where(
        random.random(shape) < purity, own, random.integers(0, TOPICS, shape)
    )


def topic_sentences(sentences, **keywords):
    return [[f"w{word}" for word in row] for row in topic_rows(sentences, **keywords)]


def bursty_rows(sentences, length=200, seed=0):
    """Event logs of 200 symbols, each repeated up to 25 times."""
    random = np.random.default_rng(seed)
    events = topic_rows(sentences, length // 4, vocabulary=200, purity=0.6, seed=seed)
    return np.array(
        [np.resize(np.repeat(row, random.integers(1, 26, len(row))), length) for row in events]
    )


def backtracking_walks(walks, length=40, nodes=200, back=0.7, seed=0):
    """Walks that mostly step back, on a graph whose edges mostly stay within a topic."""
    random = np.random.default_rng(seed)
    own = np.arange(nodes)[:, None] % TOPICS
    topics = np.where(random.random((nodes, 8)) < 0.6, own, random.integers(0, TOPICS, (nodes, 8)))
    neighbours = random.integers(0, nodes // TOPICS, (nodes, 8)) * TOPICS + topics
    steps = [np.arange(walks) % nodes] * 2
    for _ in range(length):
        onward = neighbours[steps[-1], random.integers(0, 8, walks)]
        steps.append(np.where(random.random(walks) < back, steps[-2], onward))
    return np.transpose(steps[2:])


def agreement(vectors, labels, neighbours=5):
    """The share of each vector's nearest neighbours that have its label."""
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = unit @ unit.T
    np.fill_diagonal(cosines, -2)
    labels = np.asarray(labels)
    return (labels[np.argsort(-cosines, axis=1)[:, :neighbours]] == labels[:, None]).mean()


def topic_agreement(wv, most=2000):
    labels = [int(str(key).removeprefix("w")) % TOPICS for key in wv.index_to_key[:most]]
    return agreement(wv.vectors[:most], labels)


def write_lines(path, sentences):
    path.write_text("".join(" ".join(map(str, sentence)) + "\n" for sentence in sentences))
    return path
