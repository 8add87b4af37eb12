"""Reading analogy questions and scored word pairs, as people save them."""

import csv
import itertools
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
# A first row with one of these is a pair that has lost its score, and no heading.
_BROKEN_SCORE = re.compile(r"(?i)|[-+]?(nan|inf|infinity)|n/?a|null|none|[-?]|#.*|.*\d[.,]\d.*")
# How pandas heads columns that have no names.
_UNNAMED_COLUMNS = ("0", "1", "2")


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
    """Two words and a score a row. Headings and further columns are passed over."""
    lines = [(n, line) for n, line in _lines(path, encoding, errors) if not re.match('"?#', line)]
    delimiter = delimiter or _find_delimiter([line for _, line in lines[:_LINES_SAMPLED]])
    rows = [(n, fields) for n, line in lines if any(fields := _fields(line, delimiter))]
    scored = [fields for _, fields in rows[:_LINES_SAMPLED] if _is_scored(fields)]
    columns = _find_columns(scored)
    pairs: list[Pair] = []
    headings = set()
    for number, fields in rows:
        first, second, cell = (fields[c] if c < len(fields) else "" for c in columns)
        has_words, score = first and second, _number(cell)
        is_heading = not (has_words and (score is not None or _BROKEN_SCORE.fullmatch(cell)))
        is_heading |= len(fields) <= max(columns) or (first, second, cell) == _UNNAMED_COLUMNS
        if (is_heading and scored and not pairs) or tuple(fields) in headings:
            headings.add(tuple(fields))
        elif has_words and score is not None:
            pairs.append(Pair(first, second, score))
        else:
            raise FormatError(
                f"{path}, line {number}: {' '.join(fields)!r:.80} is not two words and a score in "
                f'column {columns[2] + 1}; mend it, or start it with "#"'
            )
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
    return sum(map(bool, fields)) >= 3 and any(_number(field) is not None for field in fields)


def _find_columns(rows: list[list[str]]) -> tuple[int, int, int]:
    """The first two columns of words, and the first of numbers after them, or else before them."""
    words, numbers = [], []
    for column, cells in enumerate(itertools.zip_longest(*rows, fillvalue="")):
        if 2 * sum(_number(cell) is not None for cell in cells) > len(rows):
            numbers.append(column)
        elif 2 * sum(map(bool, cells)) >= len(rows):
            words.append(column)
    if len(words) < 2 or not numbers:  # The keys are numbers too.
        return 0, 1, 2
    return words[0], words[1], next((c for c in numbers if c > words[1]), numbers[-1])
