"""Reading analogy questions and scored word pairs, as people save them."""

import csv
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from w2vrs._errors import FormatError
from w2vrs._reading import check_codec, text_blocks
from w2vrs._types import FilePath

_DELIMITERS = ("\t", ";", ",", "|", None)
_LINES_SAMPLED = 100
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


class Pair(NamedTuple):
    first: str
    second: str
    score: float


def read_analogies(path: FilePath, encoding: str, errors: str) -> dict[str, list[list[str]]]:
    """Each section's questions. Those before any `: name` line are in the section ""."""
    sections: dict[str, list[list[str]]] = {}
    name = ""
    for number, line in _lines(path, encoding, errors):
        words = line.split()
        if line.startswith(":") and (words[0] == ":" or len(words) != 4):
            name = line.strip(":,; \t")
            sections.setdefault(name, [])
            continue
        if line.startswith("#") and (words[0] == "#" or len(words) != 4):
            continue
        if len(words) != 4 or all(word.endswith((",", ";")) for word in words[:3]):
            splits = ([*filter(None, _fields(line, delimiter))] for delimiter in _DELIMITERS)
            words = next((split for split in splits if len(split) in (0, 4)), words)
        if len(words) == 4:
            sections.setdefault(name, []).append(words)
        elif words:
            raise FormatError(
                f"{path}, line {number}: {line!r:.80} has {len(words)} words; a question has four, "
                'a section starts with ": name", and a comment with "#"'
            )
    return sections


def read_pairs(path: FilePath, encoding: str, errors: str, delimiter: str | None) -> list[Pair]:
    """Two words a row, and the first column of numbers after them. Headings are passed over."""
    lines = [(n, line) for n, line in _lines(path, encoding, errors) if not re.match('"?#', line)]
    delimiter = delimiter or _find_delimiter([line for _, line in lines[:_LINES_SAMPLED]])
    rows = [(n, fields) for n, line in lines if any(fields := _fields(line, delimiter))]
    start = next((i for i, (_, fields) in enumerate(rows) if _is_scored(fields)), 0)
    # pandas heads unnamed columns with their numbers.
    start += bool(rows) and [f for f in rows[start][1] if f][:3] == ["0", "1", "2"]
    headings = {tuple(fields) for _, fields in rows[:start]}
    rows = [(n, fields) for n, fields in rows[start:] if tuple(fields) not in headings]
    while rows and all(_has_spare_column(fields) for _, fields in rows):
        rows = [(n, fields[1:]) for n, fields in rows]
    column = _score_column([fields for _, fields in rows[:_LINES_SAMPLED]])
    pairs = []
    for number, fields in rows:
        score = _number(fields[column]) if column < len(fields) else None
        if score is None or not all(fields[:2]):
            raise FormatError(
                f"{path}, line {number}: {' '.join(fields)!r:.80} is not two words and a score in "
                f'column {column + 1}; mend it, or start it with "#"'
            )
        pairs.append(Pair(fields[0], fields[1], score))
    return pairs


def _lines(path: FilePath, encoding: str, errors: str) -> Iterator[tuple[int, str]]:
    check_codec(encoding, errors)
    lines = "".join(text_blocks(path, encoding, errors)).split("\n")
    # Files that were joined end to end each bring their byte-order mark.
    trimmed = (line.strip("\ufeff \xa0\x1a") for line in lines)
    return ((number, line) for number, line in enumerate(trimmed, 1) if line.strip())


def _find_delimiter(lines: list[str]) -> str | None:
    """The first that fits most rows. Blanks come last, since words and headings may hold them."""
    fits = {each: sum(_is_scored(_fields(line, each)) for line in lines) for each in _DELIMITERS}
    return next(each for each, count in fits.items() if 2 * count >= max(fits.values()))


def _fields(line: str, delimiter: str | None) -> list[str]:
    fields = line.split(delimiter)
    if '"' in line and len(line) < csv.field_size_limit():
        quoted = next(csv.reader([line], delimiter=(delimiter or " ")[0], skipinitialspace=True))
        # A lone quote is a word.
        fields = quoted if len(quoted) >= 3 else fields
    return [field.strip() for field in fields]


def _number(field: str) -> float | None:
    value = float(field.replace(",", ".")) if _NUMBER.fullmatch(field) else math.nan
    return value if math.isfinite(value) else None


def _is_scored(fields: list[str]) -> bool:
    return any(_number(field) is not None for field in fields[2:])


def _has_spare_column(fields: list[str]) -> bool:
    """Whether an empty column, or the row's number, stands before two words."""
    is_numbered = fields[0].isdigit() and len(fields) > 3 and _number(fields[2]) is None
    return len(fields) > 3 and (not fields[0] or (is_numbered and _number(fields[1]) is None))


def _score_column(rows: list[list[str]]) -> int:
    for column in range(2, max(map(len, rows), default=0)):
        if any(column < len(row) and _number(row[column]) is not None for row in rows):
            return column
    return 2
