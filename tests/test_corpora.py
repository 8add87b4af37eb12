"""Every kind of corpus, and every way of saving one, gives the vectors of its tokens."""

import glob
import io
import os
import sys
import tarfile
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xopen import xopen

from w2vrs import FormatError, Word2Vec, _reading
from w2vrs._corpus import EncodedCorpus, read_corpus

WORDS = [*(f"w{number}" for number in range(30)), "café", "über"]
ROWS = np.random.default_rng(0).integers(len(WORDS), size=(300, 8))
LISTS = [[WORDS[i] for i in row] for row in ROWS]
LINES = [" ".join(sentence) for sentence in LISTS]
TEXT = "\n".join(LINES) + "\n"
COMPRESSIONS = [".gz", ".bz2", ".xz", ".zst"]
SPACES = [chr(code) for code in range(sys.maxunicode + 1) if chr(code).isspace()]

# Some corpora here are so small that subsampling leaves nothing.
pytestmark = pytest.mark.filterwarnings("ignore:nothing was trained")


def model(**keywords):
    return Word2Vec(**{"vector_size": 8, "epochs": 1, "min_count": 1, "workers": 1, **keywords})


def trained(corpus, **keywords):
    wv = model().fit(corpus, **keywords).wv
    return wv.index_to_key, wv.vectors.tobytes()


def tokens(corpus, workers=1, errors="strict"):
    ids = read_corpus(corpus, encoding="utf-8-sig", errors=errors, workers=workers, progress=False)
    return list(EncodedCorpus(ids))


def write(path, data):
    with xopen(path, "wb", threads=0) as stream:
        stream.write(data.encode() if isinstance(data, str) else data)
    return path


@pytest.fixture(scope="module")
def expected():
    result = trained(LISTS)
    assert result != trained(LISTS[::-1])
    return result


KINDS = {
    "generator": lambda: (sentence for sentence in LISTS),
    "iterator": lambda: iter(LISTS),
    "map": lambda: map(str.split, LINES),
    "generators": lambda: (iter(sentence) for sentence in LISTS),
    "tuples": lambda: tuple(map(tuple, LISTS)),
    "arrays": lambda: list(map(np.array, LISTS)),
    "array of words": lambda: np.array(LISTS),
    "np.str_": lambda: [list(np.array(sentence)) for sentence in LISTS],
    "column of lists": lambda: pd.Series(LISTS, index=range(len(LISTS), 0, -1)),
    "lines": lambda: LINES,
    "array of lines": lambda: np.array(LINES),
    "column of lines": lambda: pd.Series(LINES),
    "open file": lambda: io.StringIO("\ufeff" + TEXT),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_iterable_trains_as_lists_do(kind, expected):
    assert trained(KINDS[kind]()) == expected


SAVINGS = {
    "plain": TEXT,
    "BOM": "\ufeff" + TEXT,
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "CRCRLF": TEXT.replace("\n", "\r\r\n"),
    "tabs": TEXT.replace(" ", "\t"),
    "blank lines": "\n \n" + TEXT.replace("\n", "\n\n") + "\t\n",
    "many blank lines": TEXT.replace("\n", "\n" * 100),
    "padding": TEXT.replace(" ", "  ").replace("\n", " \n "),
    "no last newline": TEXT[:-1],
    "U+3000": TEXT.replace(" ", "\u3000"),
    "U+00A0": TEXT.replace(" ", "\xa0"),
    "U+001F": TEXT.replace(" ", "\x1f"),
    "one line with </s>": TEXT.replace("\n", " </s> "),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_the_way_a_file_was_saved_changes_nothing(saving, tmp_path, expected):
    assert trained(write(tmp_path / "corpus.txt", SAVINGS[saving])) == expected


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_compressed_files(suffix, tmp_path, expected):
    path = write(tmp_path / f"corpus.txt{suffix}", TEXT)
    assert path.stat().st_size < len(TEXT) / 2
    assert trained(str(path)) == expected
    # Parallel compressors, and `cat`, give several streams in one file.
    parts = [write(path, half).read_bytes() for half in (TEXT[:999], TEXT[999:])]
    path.write_bytes(b"".join(parts))
    assert trained(path) == expected


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_a_compressed_file_that_is_cut_short_is_an_error(suffix, tmp_path):
    path = write(tmp_path / f"corpus{suffix}", TEXT)
    whole = path.read_bytes()
    for data in (whole[: len(whole) // 2], whole[:-2], whole + whole[:40], TEXT.encode()):
        path.write_bytes(data)
        with pytest.raises(FormatError, match=f"corpus{suffix} is cut short"):
            model().fit(path)


def test_a_folder_is_its_files_in_sorted_order_less_the_hidden(tmp_path, expected):
    (tmp_path / "b").mkdir()
    parts = {"a.txt": LINES[:100], "b/a.gz": LINES[100:200], "c.txt": LINES[200:]}
    # Each has a byte-order mark, and lacks its last newline.
    paths = [write(tmp_path / name, "\ufeff" + "\n".join(part)) for name, part in parts.items()]
    write(tmp_path / ".DS_Store", b"\xff\0")
    assert trained(tmp_path) == trained(iter(paths)) == expected
    assert tokens(paths[::-1]) == LISTS[200:] + LISTS[100:200] + LISTS[:100]


def test_file_names_as_strings_are_refused(tmp_path):
    write(tmp_path / "corpus.txt", TEXT)
    with pytest.raises(ValueError, match="pass Paths"):
        model().fit(glob.glob(str(tmp_path / "*.txt")))


def test_a_missing_file_is_found_before_any_is_read(tmp_path):
    paths = [write(tmp_path / "bad.txt", b"\xff"), tmp_path / "missing.txt"]
    with pytest.raises(FileNotFoundError, match=r"missing\.txt"):
        model().fit(paths)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_once(tmp_path, expected):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[TEXT.encode()], daemon=True)
    writer.start()
    assert trained(pipe) == expected
    writer.join()


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gb18030", "猫 追 狗\n狗 追 猫\n"),
        ("cp1252", TEXT),
        ("utf-16", TEXT),
        ("utf-16-le", "the cat sat\n"),
        ("utf-16-be", "Россия и мир\n"),
    ],
    ids=lambda value: value[:9].encode("ascii", "replace"),
)
def test_another_encoding_must_be_named(encoding, text, tmp_path):
    path = write(tmp_path / "corpus.txt", text.encode(encoding))
    with pytest.raises(FormatError, match=r"corpus\.txt, line \d.*encoding="):
        model().fit(path)
    assert trained(path, encoding=encoding) == trained(text.splitlines())


def test_an_undecodable_byte_has_its_line_and_a_way_out(tmp_path, monkeypatch):
    monkeypatch.setattr(_reading, "BLOCK_BYTES", 7)
    path = write(tmp_path / "corpus.txt", b"a b\r\n" * 40 + b"c\xff d\n")
    with pytest.raises(FormatError, match="line 41"):
        model().fit(path)
    assert "c\ufffd" in model().fit(path, errors="replace").wv
    assert "c\udcff" in model().fit(path, errors="surrogateescape").wv
    with pytest.raises(ValueError, match="utf-9"):
        model().fit(path, encoding="utf-9")


def test_a_stray_nul_is_text_but_an_archive_is_not(tmp_path):
    path = write(tmp_path / "corpus.txt", TEXT + "a\0b c\n")
    assert tokens(path)[-1] == ["a\0b", "c"]
    with tarfile.open(tmp_path / "corpus.tar.gz", "w:gz") as archive:
        archive.add(path)
    with pytest.raises(FormatError, match="NULs"):
        model().fit(tmp_path / "corpus.tar.gz")


# The neighbours of white space share its first bytes in UTF-8.
NEAR_SPACES = [chr(ord(space) + step) for space in SPACES for step in (-1, 1)]
PIECES = st.sampled_from([*SPACES, *NEAR_SPACES, "\r\n", "</s>", "é" * 150]) | st.characters(
    codec="utf-8", exclude_characters="\0"
)


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.lists(PIECES, max_size=120).map("".join), st.integers(1, 200))
def test_splitting_equals_pythons(tmp_path_factory, text, block_bytes):
    path = write(tmp_path_factory.getbasetemp() / "split.txt", text)
    with open(path, encoding="utf-8-sig") as lines, pytest.MonkeyPatch.context() as patch:
        patch.setattr(_reading, "BLOCK_BYTES", block_bytes)
        assert tokens(path) == [line.split() for line in lines]
    assert tokens(["", text, text]) == [[], text.split(), text.split()]


def test_words_and_characters_across_real_buffers(tmp_path):
    line = "猫が\u3000" * 50 + "語" * 100 + "\n"
    text = "x" + line * (_reading.BLOCK_BYTES // len(line.encode()) + 9)
    assert text.encode()[_reading.BLOCK_BYTES] & 0xC0 == 0x80
    path = write(tmp_path / "corpus.txt", text)
    assert tokens(path, workers=2) == [line.split() for line in text.splitlines()]


def test_the_end_of_a_long_sentence_is_trained():
    ending = [f"last{number}" for number in range(100)]
    sentence = [WORDS[i] for i in np.random.default_rng(1).integers(30, size=29_900)] + ending
    once, twice = (model(epochs=epochs).fit([sentence]).wv[ending] for epochs in (1, 2))
    assert (once != twice).any(axis=1).all()


def test_no_window_crosses_a_sentences_end():
    corpus = ["a b c"] * 50 + ["alone", "a b </s> apart </s> c a"] * 50
    once, twice = (model(epochs=epochs, sample=0).fit(corpus).wv for epochs in (1, 2))
    assert "</s>" not in once
    assert [key for key in once if np.array_equal(once[key], twice[key])] == ["alone", "apart"]


def test_an_item_is_one_row_of_output():
    fitted = model().fit(["two lines", "a b"])
    rows, wv = fitted.transform(["two\nlines", "", "a </s> b"]), fitted.wv
    means = [wv[["two", "lines"]].mean(0), np.zeros(8), wv[["a", "b"]].mean(0)]
    np.testing.assert_allclose(rows, means, atol=1e-7)


class Tensor:
    """As much of PyTorch's as matters here."""

    ndim = 2

    def __init__(self, rows):
        self.rows = rows

    def __array__(self, dtype=None, copy=None):
        return self.rows

    def __iter__(self):
        return iter(self.rows)


PADDED = np.pad(ROWS, [(0, 0), (1, 2)], constant_values=-1)
INTEGER_KINDS = {
    "array": ROWS,
    "uint8": ROWS.astype(np.uint8),
    "uint64": ROWS.astype(np.uint64),
    "big-endian": ROWS.astype(">i4"),
    "by columns": np.asfortranarray(ROWS),
    "padded": PADDED,
    "masked": np.ma.masked_array(abs(PADDED), PADDED < 0),
    "tensor": Tensor(PADDED),
    "arrays": list(ROWS),
    "np.int64": list(map(list, ROWS)),
    "column": pd.Series(list(ROWS)),
}


@pytest.mark.parametrize("kind", INTEGER_KINDS)
def test_integers_train_as_lists_of_int_do(kind, expected):
    keys, vectors = trained(INTEGER_KINDS[kind])
    assert (keys, vectors) == trained(ROWS.tolist())
    assert {type(key) for key in keys} == {int}
    assert ([WORDS[key] for key in keys], vectors) == expected


def test_integer_tokens_are_keys_not_rows():
    wv = model().fit([[5, 0, 10**12]]).wv
    assert wv.index_to_key == [5, 0, 10**12]
    assert np.array_equal(wv[0], wv.vectors[1])
    assert tokens([[7, "7", -1, 2**70]]) == [[7, "7", -1, 2**70]]
    assert tokens(np.array([[2**64 - 1, 0]], np.uint64)) == [[2**64 - 1, 0]]


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ([["a", "b"], None], "sentence 1 is None"),
        (["a b", "c d", float("nan")], "sentence 2 is nan"),
        (pd.Series([float("nan"), "a b"]), "sentence 0 is nan"),
        (pd.Series(["a b", None], dtype="string"), "sentence 1 is <NA>"),
        ([["a", "b"], ["c", None]], "sentence 1, token 1.*None"),
        ([["a", float("nan")]], "sentence 0, token 1.*nan"),
        ([[1, 2], [3, 4, 5.0]], r"sentence 1, token 2.*5\.0"),
        ([[1, True]], "sentence 0, token 1.*True"),
        ([["a", "b"], "c d"], "sentence 1.*split it too"),
        ([b"a b"], "decode it"),
        (pd.DataFrame({"text": LINES}), r'df\["text"\]'),
        (pd.DataFrame(ROWS), r'df\["text"\]'),
        (dict(enumerate(LISTS)), r"\.values\(\)"),
        (pd.Series([1, 2, 3]), "groupby"),
        (np.arange(9), "groupby"),
        (ROWS.astype(float), "integer array"),
        ([Path(__file__), 7], "pass only paths"),
        (None, "a corpus is"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_corpus_is_a_type_error_with_its_place_or_the_way_out(corpus, message):
    with pytest.raises(TypeError, match=message):
        model().fit(corpus)


@pytest.mark.parametrize("text", ["猫が走る\n" * 9, TEXT.replace(" ", "\n")], ids=["猫", "column"])
def test_text_with_one_word_a_line_is_an_error(text, tmp_path):
    with pytest.raises(ValueError, match="no sentence holds two words"):
        model().fit(write(tmp_path / "corpus.txt", text))


@pytest.mark.parametrize(("text", "highest"), [("", 0), ("a b a\nc a\n", 3)])
def test_an_empty_vocabulary_gives_min_count_and_the_highest_count(text, highest, tmp_path):
    with pytest.raises(ValueError, match=f"min_count=5.*highest count is {highest}"):
        model(min_count=5).fit(write(tmp_path / "corpus.txt", text))


@pytest.mark.parametrize("items", [LISTS, LINES], ids=["lists", "lines"])
def test_an_iterators_exception_comes_through_and_leaves_no_thread(items):
    def failing():
        yield from items
        raise fault

    def threads():
        tasks = Path("/proc/self/task")
        return set(tasks.iterdir() if tasks.exists() else threading.enumerate())

    fault, before = OSError("the database went away"), threads()
    with pytest.raises(OSError, match="database") as caught:
        model(workers=2).fit(failing())
    assert caught.value is fault
    assert threads() <= before
