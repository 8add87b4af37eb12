"""Gives each document its tags: its own, the ones passed beside the corpus, or its number."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

from w2vrs._core import Keys
from w2vrs._core.corpus import Corpus
from w2vrs._core.training import Tags, TagsBuilder
from w2vrs._corpus import CorpusLike, EncodedCorpus, is_tagged, peek
from w2vrs._types import Key
from w2vrs.embedding.learned import Documents


class TaggedDocument(NamedTuple):
    """A document's words, and its tag or its list of tags."""

    words: Sequence[Key]
    tags: Key | Sequence[Key]


def read_tagged(
    corpus: CorpusLike,
    tags: Iterable[Any] | None,
    earlier: Documents,
    read: Callable[[CorpusLike], Corpus],
) -> tuple[Corpus, tuple[Keys, Tags]]:
    builder = TagsBuilder(earlier.tags)
    brings_tags, corpus = _look_for_tags(corpus)
    if tags is not None:
        if brings_tags:
            raise ValueError("the documents bring their own tags; leave tags= out")
        if (
            isinstance(tags, str | bytes | Mapping | Set)
            or hasattr(tags, "columns")
            or not isinstance(tags, Iterable)
        ):
            raise TypeError(
                f"tags must list a key or a list of keys for each document, not {tags!r:.60}"
            )
        for number, own in enumerate(tags):
            _add(builder, own, number)
    ids = read(_words(corpus, builder) if brings_tags else corpus)
    if tags is None and not brings_tags:
        builder.add_numbered(earlier.total, earlier.total + ids.item_count)
    keys, rows = builder.finish()
    if len(rows) != ids.item_count:
        raise ValueError(
            f"there are {ids.item_count} documents, but tags for {len(rows)}; give each its own"
        )
    return ids, (keys, rows)


def without_tags(corpus: CorpusLike) -> CorpusLike:
    brings_tags, corpus = _look_for_tags(corpus)
    return _words(corpus, None) if brings_tags else corpus


def _look_for_tags(corpus: Any) -> tuple[bool, Any]:
    """Whether the items have tags, and a corpus that is still whole."""
    if isinstance(corpus, str | os.PathLike | EncodedCorpus) or not isinstance(corpus, Iterable):
        return False, corpus
    first, items = peek(corpus)
    # Reading goes by the type of these, and a look does not use them up.
    keeps_its_type = isinstance(corpus, Sequence | Mapping) or hasattr(corpus, "shape")
    return is_tagged(first), corpus if keeps_its_type else items


def _words(documents: Any, builder: TagsBuilder | None) -> Iterator[Any]:
    for number, document in enumerate(documents):
        if not is_tagged(document):
            raise TypeError(
                f"document {number} is {document!r:.60}; like the first, it needs .words and .tags"
            )
        if builder:
            _add(builder, document.tags, number)
        yield document.words


def _add(builder: TagsBuilder, tags: Any, number: int) -> None:
    if isinstance(tags, str | bytes) or not isinstance(tags, Iterable):
        tags = [tags]
    # A set of strings iterates in another order in each process.
    listed = sorted(tags, key=repr) if isinstance(tags, Set) else list(tags)
    if not listed:
        raise ValueError(f"document {number} has no tag, so it would get no vector; give it one")
    try:
        builder.add(listed)
    except TypeError as cause:
        raise TypeError(f"a tag of document {number}: {cause}") from None
