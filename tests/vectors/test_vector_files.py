import bz2
import gzip
import io
import lzma
import pickle
import struct
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vector_samples import as_gensim, assert_same, random_vectors

from w2vrs import FormatError, KeyedVectors

ROWS = "café 0.5 -0.001\n猫 2.0 3.25\nc -1.5 0.0\n"
CLEAN = KeyedVectors(["café", "猫", "c"], [[0.5, -0.001], [2, 3.25], [-1.5, 0]])


@pytest.fixture
def load(tmp_path):
    def write_and_load(content, name="vectors", **keywords):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return KeyedVectors.load_word2vec_format(tmp_path / name, **keywords)

    return write_and_load


def binary(header="3 2", end=b"\n", encoding="utf-8"):
    rows = (key.encode(encoding) + b" " + CLEAN[key].tobytes() + end for key in CLEAN)
    return header.encode() + b"\n" + b"".join(rows)


@pytest.mark.parametrize("header", ["3 2\n", ""])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        (" ", "\t"),
        (" ", "  "),
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", " \n"),
        ("\n", "\n\n \n"),
        (".", ","),
        ("-0.001", "-1E-3"),
        ("2.0", "+2"),
        ("0.0\n", "0"),
    ],
)
def test_text_as_people_save_it(load, header, old, new):
    for mark in "", "\ufeff":
        assert_same(load(mark + (header + ROWS).replace(old, new)), CLEAN)


@pytest.mark.parametrize("end", [b"\n", b"", b"\r\n"])
def test_binary_with_and_without_newlines(load, end):
    assert_same(load(binary(end=end)), CLEAN)


def test_binary_whose_floats_spell_a_line_of_text(load):
    floats = b"1 2\n" + bytes(4)
    assert load(b"2 2\na " + floats + b"b " + floats).vectors.tobytes() == floats * 2


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_compressed_files(load, suffix, module):
    for content in ROWS.encode(), binary():
        assert_same(load(module.compress(content), "v" + suffix), CLEAN)
        assert_same(load(module.compress(content), "no suffix"), CLEAN)
        with pytest.raises(FormatError, match="cut short"):
            load(module.compress(content)[:-9], "v" + suffix)


@pytest.mark.parametrize("key", ["a\xa0b", "\u3000", "\x85", ". . .", "at a@b.c", "route 66", "#"])
def test_only_ascii_separates_and_the_last_fields_are_the_numbers(load, key):
    assert load(f"x 0.5 1.5\n{key} 0.25 2.5\n")[key].tolist() == [0.25, 2.5]


def test_a_tab_sets_apart_a_key_that_ends_in_a_number(load):
    assert list(load("1 2\nweb 2.0\t0.5 1.5")) == ["web 2.0"]


def test_keys_cut_inside_a_character_stay_distinct(load):
    cut = [word.encode()[:-1] for word in ("ありが", "ありト", "café", "x" * 97 + "я")]
    for rows in b" 1 2\n", b" " + bytes(8):
        keys = list(load(b"4 2\n" + b"".join(key + rows for key in cut)))
        assert keys == [r"あり\xe3\x81", r"あり\xe3\x83", r"caf\xc3", "x" * 97 + r"\xd1"]


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-16-be", "utf-32"])
def test_other_encodings_need_their_name(load, encoding):
    content = ("3 2\r\n" + ROWS).encode(encoding)
    with pytest.raises(FormatError, match="encoding="):
        load(content)
    assert_same(load(content, encoding=encoding), CLEAN)


def test_encodings_of_keys(load):
    assert_same(load(binary(encoding="gb18030"), encoding="gb18030"), CLEAN)
    with pytest.raises(FormatError, match=r"line 2.*encoding="):
        load("a 1 2\ncafé 1 2".encode("cp1252"))
    assert list(load(b"a\xffb 1 2", errors="replace")) == ["a\ufffdb"]


def test_integer_keys(load):
    assert list(load("2 1\n7 0.5\n-3 1", key_type=int)) == [7, -3]
    with pytest.raises(FormatError, match=r"line 2.*'</s>'"):
        load("2 1\n</s> 0.5\n-3 1", key_type=int)


def test_the_first_of_a_repeated_key_stands(load):
    with pytest.warns(UserWarning, match="2 rows.*'a'"):
        wv = load("5 1\na 1\na 2\nb 3\nb 4\nc 5")
    assert_same(wv, KeyedVectors(["a", "b", "c"], [[1], [3], [5]]))


def test_limit_reads_only_the_first_rows(load):
    for content in ROWS + "broken", "9 2\n" + ROWS, binary()[:-3]:
        assert list(load(content, limit=2)) == ["café", "猫"]
        assert load(content, limit=0).vectors.shape == (0, 2)
    assert_same(load(binary(), limit=99), CLEAN)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("4 2\n" + ROWS, "line 4.* 4 rows.* has 3"),
        ("2 2\n" + ROWS, "line 4.* 2 rows.* has 3"),
        (binary("4 2"), "row 4.* 4 rows.* has 3"),
        (binary("2 2"), "row 3.* 2 rows.* has 3"),
        (binary()[:-3], "row 3.* 3 rows.* has 2 and a part"),
        (binary("3 1"), "row 2"),
        (binary("3 3"), "row "),
        ("3 1\n" + ROWS, "line 2.* 2 numbers, not 1"),
        ("3 3\n" + ROWS, "line 2.* 2 numbers, not 3"),
        (ROWS + "\r\nlonger 1.0", "line 5.* 1 numbers, not 2"),
        (ROWS + "d 0.1 0.2 0.3", "line 4.* 3 numbers, not 2"),
        ("a x 0.5\n" + ROWS, "line 2"),
        ("2 2\na 0.1 abc\nb 0.3 0.4\n", 'line 2.*"abc"'),
        ("2 2\na 0.1 0.2\nb 0.3 nan\n", "line 3.*nan"),
        ("a 1e39", "line 1.*inf"),
        (b"1 1\na " + struct.pack("<f", np.nan), "row 1.*nan"),
        ("99999999999 300\n", "99999999999 rows.* has 0"),
        ("99999999999 2\n" + ROWS, "99999999999 rows.* has 3"),
        ("3 99999999\n" + ROWS, "2 numbers, not 99999999"),
        ("3 0\n", "vector size"),
        ("", "empty"),
        ("a,0.5,1\n", "line 1.*spaces or tabs"),
        (pickle.dumps({}), "pickle.*save_word2vec_format"),
        (struct.pack("<ii", 793712314, 12), r"fastText.*\.vec"),
        ("\n<!DOCTYPE html>\n<html>", "HTML"),
        ("version https://git-lfs.github.com/spec/v1\nsize 5", "Git LFS"),
    ],
)
def test_malformed_files(load, content, words):
    with pytest.raises(FormatError, match=f"vectors.*{words}"):
        load(content)


def test_archives_and_our_own_file_are_named(load, tmp_path):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as writer:
        writer.writestr("vectors.txt", ROWS)
    with pytest.raises(FormatError, match="zip"):
        load(archive.getvalue())
    CLEAN.save(tmp_path / "own")
    with pytest.raises(FormatError, match=r"w2vrs\.load"):
        KeyedVectors.load_word2vec_format(tmp_path / "own")


def test_the_wrong_flag_is_an_error(load):
    # Its first row takes as many bytes as a binary one.
    for content, flag in ("1 2\na 0.1 0.2\n", True), (ROWS, True), (binary(), False):
        with pytest.raises(FormatError, match=f"binary={flag}"):
            load(content, binary=flag)


@pytest.mark.parametrize("keys", [["", "a"], ["a b", "c"], ["a\n", "c"], [1, "1"], ["\ud800", "a"]])
def test_keys_that_the_formats_cannot_hold(tmp_path, keys):
    for is_binary in False, True:
        with pytest.raises(ValueError, match=r"row 0.*save\(\)"):
            KeyedVectors(keys, np.eye(2)).save_word2vec_format(tmp_path / "out", is_binary)
    assert not list(tmp_path.iterdir())


def test_values_that_would_not_load_are_not_saved(tmp_path):
    with pytest.raises(ValueError, match=r'"b" holds inf'):
        KeyedVectors(["a", "b"], [[1], [np.inf]]).save_word2vec_format(tmp_path / "out")


@pytest.mark.parametrize("is_binary", [False, True])
def test_gensim_and_we_read_each_others_files(tmp_path, is_binary):
    wv, path = random_vectors(), str(tmp_path / "vectors.gz")
    peer = as_gensim(wv)
    wv.save_word2vec_format(path, is_binary)
    assert_same(peer.load_word2vec_format(path, binary=is_binary), wv)
    peer.save_word2vec_format(path, binary=is_binary)
    assert_same(KeyedVectors.load_word2vec_format(path), wv)


@pytest.mark.parametrize(("is_binary", "header"), [(False, True), (False, False), (True, True)])
@pytest.mark.parametrize("shape", [(12_000, 100), (2, 600_000)])
def test_any_bits_survive_in_files_of_many_blocks(tmp_path, is_binary, header, shape):
    values = np.random.default_rng(0).integers(2**32, size=shape, dtype=np.uint32).view(np.float32)
    wv = KeyedVectors(range(len(values)), np.where(np.isfinite(values), values, np.float32(-0.0)))
    wv.save_word2vec_format(tmp_path / "out", is_binary, header)
    assert_same(KeyedVectors.load_word2vec_format(tmp_path / "out", key_type=int, workers=3), wv)


def test_the_first_bad_line_is_named_in_a_large_file(load):
    lines = [f"w{row} 0.125 0.25 0.5\r\n" for row in range(200_000)]
    lines[150_000] = lines[152_000] = lines[160_000] = "word 0.125 0.25\r\n"
    with pytest.raises(FormatError, match="line 150001:"):
        load("".join(lines), workers=4)


WORDS = st.text(st.characters(codec="utf-8", exclude_characters=" \t\r\n"), min_size=1)
VALUES = st.floats(width=32, allow_nan=False, allow_infinity=False)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.data(), st.lists(WORDS, min_size=1, max_size=4, unique=True), st.integers(1, 4))
def test_round_trips(tmp_path_factory, data, keys, width):
    wv = KeyedVectors(keys, [[data.draw(VALUES) for _ in range(width)] for _ in keys])
    path = tmp_path_factory.getbasetemp() / "round-trip"
    for is_binary, header in (False, True), (False, False), (True, True):
        wv.save_word2vec_format(path, is_binary, header)
        assert_same(KeyedVectors.load_word2vec_format(path), wv)
