"""Corpora, vectors and models of a given size, cut from the user's text.

Quality needs no labels: some words get a twin, a second spelling that takes half of their places.
The better the vectors, the more often a word's twin is its nearest neighbour.
"""

import itertools
import random
import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

TWIN_MARK = "~"
TWINS = 1000
LEAST_TWIN_COUNT = 20
TOKENS_A_VECTOR = 20
Sentences = list[list[str]]


def read(path: Path | str, tokens: float = float("inf")) -> Sentences:
    sentences = []
    with open(path, encoding="utf-8") as lines:
        for words in filter(None, map(str.split, lines)):
            sentences.append(words)
            if (tokens := tokens - len(words)) <= 0:
                break
    return sentences


def with_twins(sentences: Sentences) -> Sentences:
    draw, counts = random.Random(0), Counter(itertools.chain.from_iterable(sentences))
    common = [word for word, count in counts.items() if count >= LEAST_TWIN_COUNT]
    chosen = set(draw.sample(common, min(TWINS, len(common) // 4)))
    return [
        [word + TWIN_MARK if word in chosen and draw.random() < 0.5 else word for word in sentence]
        for sentence in sentences
    ]


def twins_found(keys: list[Any], vectors: Any) -> float:
    """The mean reciprocal rank, in percent, of each twin's word among its 100 nearest."""
    import numpy as np

    from w2vrs import KeyedVectors

    wv = KeyedVectors(keys, vectors)
    twins = [key for key in keys if key.endswith(TWIN_MARK) and key[:-1] in wv]
    nearest, _ = wv.neighbors(twins, topn=100)
    _, ranks = np.nonzero(nearest == np.array([[wv.get_index(key[:-1])] for key in twins]))
    return 100 * float((1 / (ranks + 1)).sum()) / len(twins)


def _write_lines(path: Path, sentences: Iterable[Iterable[str]]) -> None:
    path.write_text("".join(" ".join(words) + "\n" for words in sentences), "utf-8")


def _write_corpora(folder: Path, plain: Sentences) -> None:
    _write_lines(folder / "text.txt", text := with_twins(plain))
    _write_lines(folder / "few.txt", text[: len(text) // 20])
    threes = (words[at : at + 3] for words in text for at in range(0, len(words), 3))
    _write_lines(folder / "threes.txt", threes)
    symbols = [[f"s{zlib.crc32(word.encode()) % 160}" for word in words] for words in plain]
    _write_lines(folder / "symbols.txt", with_twins(symbols))
    # As many new words as tokens, each in a sentence with others like it.
    numbers = itertools.count()
    rare = ([f"id{next(numbers)}" for _ in words] for words in text)
    _write_lines(folder / "rare.txt", itertools.chain.from_iterable(zip(text, rare, strict=True)))


def _write_vectors(folder: Path, common: list[str], rows: int) -> None:
    import gensim
    import numpy as np

    import w2vrs

    keys = [*common, *(f"key{row}" for row in range(rows))][:rows]
    draw = np.random.default_rng(0)
    ours = w2vrs.KeyedVectors(keys, draw.standard_normal((rows, 100), np.float32) / 10)
    ours.save(folder / "vectors.w2v")
    ours.save_word2vec_format(folder / "vectors.txt")
    ours.save_word2vec_format(folder / "vectors.txt.gz")
    ours.save_word2vec_format(folder / "vectors.bin", binary=True)
    theirs = gensim.models.KeyedVectors(ours.vector_size)
    theirs.add_vectors(keys, ours.vectors)
    theirs.save(str(folder / "vectors.gensim"))
    questions = draw.choice(keys, (2000, 4), replace=False)
    _write_lines(folder / "analogies.txt", [[":", "random"], *questions[:500]])
    pairs = (f"{a}\t{b}\t{draw.random():.3f}\n" for a, b, *_ in questions)
    (folder / "pairs.txt").write_text("".join(pairs), "utf-8")


def _write_models(folder: Path, workers: int) -> list[str]:
    """Gives the words that the models know."""
    from gensim import models

    import w2vrs

    path, brief = str(folder / "text.txt"), {"epochs": 1, "workers": workers}
    both: dict[str, Any] = {"hs": 1, "negative": 5, **brief}
    (ours := w2vrs.Word2Vec(**both).fit(path)).save(folder / "word2vec.w2v")
    models.Word2Vec(corpus_file=path, **both).save(str(folder / "word2vec.gensim"))
    paragraphs: dict[str, Any] = {"sample": 1e-4, **brief}
    w2vrs.Doc2Vec(**paragraphs).fit(path).set_params(epochs=20).save(folder / "doc2vec.w2v")
    theirs = models.Doc2Vec(corpus_file=path, **paragraphs)
    theirs.epochs = 20
    theirs.save(str(folder / "doc2vec.gensim"))
    w2vrs.Phrases().fit(path).save(folder / "phrases.w2v")
    models.Phrases(read(path)).freeze().save(str(folder / "phrases.gensim"))
    return [word for word in map(str, ours.wv.index_to_key) if word.isalpha() and word.islower()]


def write(folder: str, text: str, chinese: str | None, tokens: int, workers: int) -> None:
    _write_corpora(Path(folder), read(text, tokens))
    if chinese:
        _write_lines(Path(folder, "chinese.txt"), with_twins(read(chinese, tokens / 2)))
    _write_vectors(Path(folder), _write_models(Path(folder), workers), tokens // TOKENS_A_VECTOR)
