"""Writing the user's files, so that a failed save leaves the file that was there."""

import errno
import os
import secrets
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from xopen import xopen

from w2vrs._types import FilePath

_SYNC_SECONDS = 0.02


@contextmanager
def atomic_write(path: FilePath) -> Iterator[BinaryIO]:
    """A stream whose bytes replace the file once the block has ended without an error.

    The name's suffix picks the compression, and "-" is standard output. Devices and pipes,
    which cannot be replaced, are written directly.
    """
    name = os.fspath(path)
    if name == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif _is_stream(name):
        # Appending, since /dev/stdout may stand for a file that the shell opened with >>.
        with _blaming(name), xopen(name, "ab", threads=0) as stream:
            yield stream
    else:
        with _draft(name) as (draft, descriptor):
            with _syncing_meanwhile(draft), xopen(draft, "wb", threads=0) as stream:
                yield stream
            os.fsync(descriptor.fileno())
            descriptor.close()
            os.replace(draft, os.path.realpath(name))


def check_writable(path: FilePath) -> None:
    """Raises now the `OSError` that `atomic_write` would."""
    name = os.fspath(path)
    if name != "-" and not _is_stream(name):
        with _draft(name):
            pass


def _is_stream(name: str) -> bool:
    """Also refuses what `open` would: a folder, or a file that may not be written."""
    try:
        mode = os.stat(name).st_mode
    except FileNotFoundError:
        if not os.path.basename(name):
            raise
        return False
    if stat.S_ISDIR(mode):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), name)
    if not os.access(name, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), name)
    folder = os.path.realpath(os.path.dirname(name))
    return not stat.S_ISREG(mode) or folder in ("/dev", os.path.realpath("/dev/fd"))


@contextmanager
def _draft(name: str) -> Iterator[tuple[str, BinaryIO]]:
    """An empty hidden file beside the target, with its suffix, owner and permissions."""
    folder = os.path.dirname(os.path.realpath(name))
    draft = os.path.join(folder, f".{secrets.token_hex(6)}-{os.path.basename(name)[-50:]}")
    try:
        with _blaming(name, draft), open(draft, "xb") as descriptor:
            with suppress(FileNotFoundError):
                old = os.stat(name)
                with suppress(OSError, AttributeError):  # Not ours to give away, or Windows.
                    os.chown(draft, -1, old.st_gid)
                    os.chown(draft, old.st_uid, -1)
                os.chmod(draft, stat.S_IMODE(old.st_mode))
            yield draft, descriptor
    finally:
        with suppress(OSError):
            os.unlink(draft)


@contextmanager
def _syncing_meanwhile(draft: str) -> Iterator[None]:
    """Keeps the disk busy while the file is written, so that the last sync has little left."""
    ended = threading.Event()

    def sync() -> None:
        # Any fault is also reported to the descriptor that makes the last sync.
        with suppress(OSError), open(draft, "r+b") as own:
            while not ended.wait(_SYNC_SECONDS):
                os.fsync(own.fileno())

    thread = threading.Thread(target=sync)
    with suppress(RuntimeError):  # No thread can start as Python exits, and none is needed.
        thread.start()
    try:
        yield
    finally:
        ended.set()
        if thread.ident is not None:
            thread.join()


@contextmanager
def _blaming(name: str, draft: str | None = None) -> Iterator[None]:
    """Puts the user's path on errors that name the draft, or no file."""
    try:
        yield
    except OSError as cause:
        if cause.errno is None or cause.filename not in (None, draft):
            raise
        raise OSError(cause.errno, cause.strerror, name) from None
