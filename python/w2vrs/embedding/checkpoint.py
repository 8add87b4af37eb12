"""A checkpoint: an ordinary saved model that also says which training it belongs to."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import NDArray

from w2vrs._errors import FormatError
from w2vrs._saved import Saved, State, as_damage, read_state, write_state
from w2vrs._types import FilePath
from w2vrs._writing import check_writable
from w2vrs.embedding.learned import Learned

_FREE_SETTINGS = ("workers", "progress")


class Checkpoint:
    def __init__(self, path: FilePath, kind: str, settings: Mapping[str, object]) -> None:
        """Reads the file if there is one, and checks its `settings`, which are in JSON's form."""
        if os.fspath(path) == "-":
            raise ValueError('checkpoint must name a file to resume from, not "-"')
        check_writable(path)
        self._path, self._kind = path, kind
        self._inputs: dict[str, str] = {}
        self.resumed: Learned | None = None
        # An empty file holds nothing to lose: it is a temporary file that the caller made.
        if not os.path.exists(path) or not os.path.getsize(path):
            return
        found, state = read_state(path)
        if found != kind or "checkpoint" not in state.meta:
            raise FormatError(f"{path} is not a {kind} checkpoint; name another file")
        with as_damage(path):
            self.resumed, self._inputs = Learned.from_state(state), dict(state.meta["checkpoint"])
            stored = {name: state.meta["settings"].get(name) for name in settings}
        for name, value in settings.items():
            if name not in _FREE_SETTINGS and stored[name] != value:
                raise self._mismatch(f"{name}={stored[name]!r}, not {value!r}")

    def bind(self, corpus: str, starts: Iterable[NDArray[Any]]) -> None:
        """Takes the corpus's fingerprint, and the arrays that stand for `init` and `freeze`."""
        digest = hashlib.sha256()
        for array in starts:
            digest.update(array.data)
        inputs = {"corpus": corpus, "init, freeze or tags": digest.hexdigest()}
        for name, fingerprint in inputs.items():
            if self.resumed and self._inputs.get(name) != fingerprint:
                raise self._mismatch(f"another {name}")
        self._inputs = inputs

    def write(self, model: Saved) -> None:
        state = model._to_state()
        write_state(
            self._path, self._kind, State({**state.meta, "checkpoint": self._inputs}, state.arrays)
        )

    def _mismatch(self, what: str) -> ValueError:
        return ValueError(
            f"the checkpoint {self._path} is of a training with {what}; "
            "repeat that call, or delete the file to start afresh"
        )
