"""Divides files among shards, by byte ranges where a file allows that."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO

from w2vrs._corpus import list_files
from w2vrs._reading import BLOCK_BYTES, decoded, open_bytes, text_blocks
from w2vrs._saved import plain_size

# A line that goes on for longer than this past a cut is cut at a space.
_LONGEST_WHOLE_LINE = 1 << 20


@dataclass(frozen=True)
class FileRange:
    path: str
    start: int = 0
    # `None` for a whole file, which may be compressed.
    end: int | None = None

    def text(self, encoding: str, errors: str) -> Iterator[str]:
        if self.end is None:
            return text_blocks(self.path, encoding, errors)
        name = f"{self.path}, from byte {self.start}" if self.start else self.path
        return decoded(self._blocks(self.end), name, encoding, errors)

    def _blocks(self, end: int) -> Iterator[bytes]:
        with open(self.path, "rb") as stream:
            stream.seek(self.start)
            for start in range(self.start, end, BLOCK_BYTES):
                wanted = min(BLOCK_BYTES, end - start)
                if len(block := stream.read(wanted)) < wanted:
                    raise OSError(f"{self.path} is shorter on this worker than on another")
                yield block


def divide(paths: Sequence[str], shards: int, encoding: str) -> list[list[FileRange]]:
    """For each shard, ranges of about equal size in all. In order, they are the whole corpus."""
    files = [(os.fspath(path), os.path.getsize(path)) for path in list_files(paths)]
    share = max(1, sum(size for _, size in files)) / shards
    # Then the bytes of a line feed and of a space are part of no other character.
    is_like_ascii = "a \n".encode(encoding).endswith(b"a \n")
    divided: list[list[FileRange]] = [[] for _ in range(shards)]
    before = 0
    for path, size in files:
        wanted = [round(shard * share) - before for shard in range(1, shards)]
        with open_bytes(path) as stream:
            can_cut = is_like_ascii and plain_size(stream) is not None
            cuts = sorted({_cut(stream, at) for at in wanted if can_cut and 0 < at < size} - {size})
        for start, end in zip([0, *cuts], [*cuts, size], strict=True):
            shard = min(shards - 1, int((before + (start + end) / 2) / share))
            divided[shard].append(FileRange(path, start, end) if cuts else FileRange(path))
        before += size
    return divided


def _cut(stream: BinaryIO, at: int) -> int:
    """The start of the next line, or of the next word if that is far off."""
    stream.seek(at)
    while ahead := stream.read(_LONGEST_WHOLE_LINE):
        if found := re.search(rb"\r*\n|\r(?=.)", ahead) or re.search(rb"[ \t](?=\S)", ahead):
            return at + found.end()
        at += len(ahead)
    return at
