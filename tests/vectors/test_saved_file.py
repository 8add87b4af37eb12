import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from vector_samples import assert_same, random_vectors

import w2vrs
from w2vrs import FormatError, KeyedVectors
from w2vrs._saved import State, key_arrays, read_state, write_state

ODD_KEYS = ["", "a b\n", 1, "1", -(10**30), "\ud800", "猫"]
ODD = KeyedVectors(ODD_KEYS, np.arange(21).reshape(7, 3) / 8, counts=range(7, 0, -1))


@pytest.fixture
def path(tmp_path):
    ODD.save(tmp_path / "odd.w2v")
    return tmp_path / "odd.w2v"


def test_any_key_survives_every_way(path):
    ODD.save(zipped := path.with_suffix(".w2v.gz"))
    first_release = Path(__file__).parents[1] / "saved" / "keyed_vectors-1.w2v"
    loaded = [w2vrs.load(p) for p in (path, zipped, first_release)] + [w2vrs.load(path, mmap=True)]
    for wv in [*loaded, pickle.loads(pickle.dumps(loaded[-1])), copy.deepcopy(ODD)]:
        assert_same(wv, ODD)
        assert wv.counts.tolist() == [7, 6, 5, 4, 3, 2, 1]
    assert loaded[0].vectors.flags.writeable
    with pytest.raises(ValueError, match="compressed"):
        w2vrs.load(zipped, mmap=True)


def test_a_mapped_file_is_read_only_and_outlives_a_save_over_it(path):
    mapped = w2vrs.load(path, mmap=True)
    with pytest.raises(ValueError, match="read-only"):
        mapped.vectors[0] = 1
    random_vectors().save(path)
    assert_same(mapped, ODD)
    assert mapped.most_similar(1) == ODD.most_similar(1)
    assert_same(w2vrs.load(path), random_vectors())


def test_it_is_a_safetensors_file(path):
    reader = pytest.importorskip("safetensors.numpy")
    assert reader.load_file(path)["vectors"].tolist() == ODD.vectors.tolist()


def test_every_flipped_or_missing_byte_is_noticed(path):
    whole = path.read_bytes()
    for place in range(len(whole)):
        flipped = whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :]
        for content, mmap in (flipped, False), (whole[:place], True), (whole + b"\0", False):
            path.unlink()
            path.write_bytes(content)
            with pytest.raises(FormatError, match=r"odd\.w2v"):
                w2vrs.load(path, mmap)


def test_a_newer_version_says_to_upgrade(path):
    path.write_bytes(path.read_bytes().replace(b'"w2vrs_format":"1"', b'"w2vrs_format":"2"'))
    with pytest.raises(FormatError, match=r"version 2.*upgrade"):
        w2vrs.load(path)


def test_other_files_say_what_they_are(path):
    for content, words in (pickle.dumps([]), "pickle"), (b"1 1\na 1\n", "load_word2vec_format"):
        path.write_bytes(content)
        with pytest.raises(FormatError, match=words):
            w2vrs.load(path)
    with pytest.raises(FileNotFoundError):
        w2vrs.load(path.with_name("absent"))


def test_contents_that_do_not_fit_their_kind(path):
    keys = key_arrays("keys", ODD._keys)
    for kind, contents, words in [
        ("load", {}, "holds a 'load'"),
        ("KeyedVectors", keys, "lacks 'vectors'"),
        ("KeyedVectors", {**keys, "vectors": ODD.vectors[:3]}, r"\(3, 3\)"),
    ]:
        write_state(path, kind, State({}, contents))
        with pytest.raises(FormatError, match=words):
            w2vrs.load(path)


DTYPES = st.sampled_from(["f4", "f8", "u1", "u4", "u8", "i8"])
ARRAYS = arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=3))


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.dictionaries(st.text(), st.text() | st.integers()), st.dictionaries(st.text(), ARRAYS))
def test_states_round_trip(tmp_path_factory, meta, contents):
    path = tmp_path_factory.getbasetemp() / "state"
    write_state(path, "kind", State(meta, {name: array.T for name, array in contents.items()}))
    for mmap in False, True:
        kind, state = read_state(path, mmap)
        assert (kind, json.dumps(state.meta)) == ("kind", json.dumps(meta))
        assert state.arrays.keys() == contents.keys()
        for name, array in contents.items():
            found = state.array(name, array.dtype, *array.T.shape)
            assert found.flags.aligned
            assert found.tobytes() == array.T.tobytes()
