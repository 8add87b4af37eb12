import errno
import gzip
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from w2vrs._writing import atomic_write, check_writable

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX files and limits")


def write(path, content=b"new"):
    with atomic_write(path) as stream:
        stream.write(content)


def python(code, *arguments, **keywords):
    command = [sys.executable, "-c", f"import os, sys, w2vrs\n{code}", *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **keywords)


@pytest.fixture
def old(tmp_path):
    (tmp_path / "file").write_bytes(b"old")
    return tmp_path / "file"


@pytest.mark.parametrize("save", ["save", "save_word2vec_format"])
def test_a_full_disk_leaves_the_old_file_and_nothing_else(old, save):
    done = python(
        "import resource; wv = w2vrs.KeyedVectors(range(999), [[0.5] * 99] * 999)\n"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999)); wv.{save}(sys.argv[1])",
        old,
    )
    assert done.stderr.endswith(f"{os.strerror(errno.EFBIG)}: '{old}'\n")
    assert [file.read_bytes() for file in old.parent.iterdir()] == [b"old"]


def test_a_process_that_dies_leaves_the_old_file(old):
    code = "from w2vrs._writing import *\nwith atomic_write(sys.argv[1]) as s:\n"
    assert python(code + " s.write(bytes(99999)); os._exit(9)", old).returncode == 9
    assert old.read_bytes() == b"old"


def test_permissions_and_links_are_kept(old):
    old.chmod(0o640)
    (link := old.with_name("link.gz")).symlink_to(old)
    write(link)
    assert link.is_symlink()
    assert (old.stat().st_mode & 0o777, gzip.decompress(old.read_bytes())) == (0o640, b"new")


def test_a_new_file_is_as_open_would_make_it(old):
    write(new := old.with_name("n" * 250))
    assert new.stat().st_mode == old.stat().st_mode


def test_pipes_are_written_directly(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    check_writable(pipe)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        write(pipe)
    assert received.result() == b"new"


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output_is_added_to(old, name):
    with old.open("ab") as output:
        python(f"w2vrs.KeyedVectors([7], [[1]]).save_word2vec_format({name!r})", stdout=output)
    assert old.read_bytes() == b"old1 1\n7 1.0\n"


@pytest.mark.parametrize("attempt", [write, check_writable])
def test_errors_are_those_of_open(old, attempt):
    for path, error in [
        (old.parent / "absent" / "file", FileNotFoundError),
        (old.parent, IsADirectoryError),
        (old / "file", NotADirectoryError),
    ]:
        with pytest.raises(error) as caught:
            attempt(path)
        assert caught.value.filename == str(path)
    check_writable(old)
    assert [file.read_bytes() for file in old.parent.iterdir()] == [b"old"]
