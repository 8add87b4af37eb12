"""All that a Word2Vec or a Doc2Vec has learned, and its form in a saved file."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from w2vrs import _checks
from w2vrs._core import Keys
from w2vrs._core.training import Tree, grow_vocabulary
from w2vrs._saved import State, key_arrays
from w2vrs._types import Counts, Floats
from w2vrs.embedding.settings import Settings, checked_settings
from w2vrs.vectors import KeyedVectors


def no_counts() -> Counts:
    return np.zeros(0, np.uint64)


@dataclass(frozen=True)
class Vocabulary:
    keys: Keys = field(default_factory=lambda: Keys(()))
    counts: Counts = field(default_factory=no_counts)
    # A hash and a count for each word that has no row yet.
    waiting: Counts = field(default_factory=lambda: no_counts().reshape(0, 2))
    tree: Tree | None = None

    def grown(self, seen: tuple[Keys, Counts], settings: Settings) -> Vocabulary:
        limits = settings.min_count, settings.max_final_vocab
        keys, counts, waiting = grow_vocabulary(
            (self.keys, self.counts), self.waiting, seen, *limits
        )
        return Vocabulary(
            keys, counts, waiting, Tree.grown(self.tree, counts) if settings.hs else None
        )


@dataclass(frozen=True)
class Documents:
    tags: Keys = field(default_factory=lambda: Keys(()))
    # The known words that were trained under each tag.
    counts: Counts = field(default_factory=no_counts)
    total: int = 0


class Learned:
    def __init__(
        self,
        settings: Settings,
        vocabulary: Vocabulary,
        documents: Documents,
        matrices: list[Floats],
        losses: list[float],
    ) -> None:
        self.settings, self.vocabulary, self.documents = settings, vocabulary, documents
        self.losses = losses
        words, document_vectors, self.theta_neg, self.theta_hs = matrices
        has_words = settings.has_word_vectors
        counts = vocabulary.counts.astype(np.int64) if has_words else None
        self.wv = KeyedVectors(vocabulary.keys if has_words else (), words, counts)
        self.dv = KeyedVectors(documents.tags, document_vectors, documents.counts.astype(np.int64))

    @property
    def word_vectors(self) -> Floats:
        """`wv.vectors`, for use beside the output vectors."""
        return _checks.unresized("wv", self.wv.vectors, self.settings.vector_size)

    @property
    def matrices(self) -> list[Floats]:
        """In the core's order. One that is not trained has no rows."""
        documents = _checks.unresized("dv", self.dv.vectors, self.settings.vector_size)
        return [self.word_vectors, documents, self.theta_neg, self.theta_hs]

    def to_state(self) -> State:
        vocabulary, documents = self.vocabulary, self.documents
        arrays: dict[str, Any] = {
            **key_arrays("keys", vocabulary.keys),
            "counts": vocabulary.counts,
            "waiting": vocabulary.waiting,
            **key_arrays("tags", documents.tags),
            "tag_counts": documents.counts,
            **dict(zip(_shapes(self.settings, 1, 0), self.matrices, strict=True)),
            "losses": np.array(self.losses, np.float64),
        }
        if vocabulary.tree:
            arrays["tree"] = vocabulary.tree.children()
        meta = {"trained_with": dataclasses.asdict(self.settings), "documents": documents.total}
        return State(meta, arrays)

    @classmethod
    def from_state(cls, state: State) -> Self:
        stored = state.meta["trained_with"]
        settings = checked_settings(stored, stored["architecture"], alpha=0)
        keys, tags = state.keys("keys"), state.keys("tags")
        vocabulary = Vocabulary(
            keys,
            state.array("counts", np.uint64, len(keys)),
            state.array("waiting", np.uint64, None, 2),
            Tree(state.array("tree", np.uint32, len(keys) - 1, 2)) if settings.hs else None,
        )
        documents = Documents(
            tags, state.array("tag_counts", np.uint64, len(tags)), int(state.meta["documents"])
        )
        shapes = _shapes(settings, len(keys), len(tags)).items()
        matrices = [state.array(name, np.float32, *shape) for name, shape in shapes]
        return cls(
            settings,
            vocabulary,
            documents,
            matrices,
            state.array("losses", np.float64, None).tolist(),
        )


def _shapes(settings: Settings, words: int, tags: int) -> dict[str, tuple[int, int]]:
    return {
        "vectors": (words if settings.has_word_vectors else 0, settings.vector_size),
        "tag_vectors": (tags, settings.vector_size),
        "theta_neg": (words if settings.negative else 0, settings.theta_size),
        "theta_hs": (words - 1 if settings.hs else 0, settings.theta_size),
    }
