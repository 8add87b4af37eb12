"""scikit-learn's conventions, written once for every model."""

import inspect
from typing import Any, Self

import numpy as np

from w2vrs import _checks
from w2vrs._core import Keys
from w2vrs._core.corpus import Corpus
from w2vrs._corpus import CorpusLike, read_corpus
from w2vrs._errors import NotFittedError
from w2vrs._saved import Saved, State


class Estimator[Learned](Saved):
    """A model whose constructor only stores its keywords, and whose `fit` replaces `_learned`.

    `_learned` holds all that was learned and is replaced whole, so a failed call changes nothing.
    """

    workers: int | None
    progress: bool | None
    _learned: Learned | None = None

    def _learned_to_state(self, learned: Learned) -> State:
        raise NotImplementedError

    def _learned_from_state(self, state: State) -> Learned:
        raise NotImplementedError

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {name: p.default for name, p in inspect.signature(cls).parameters.items()}

    def _store_keywords(self, arguments: dict[str, Any]) -> None:
        """Takes the constructor's `locals()`."""
        vars(self).update({k: v for k, v in arguments.items() if k not in ("self", "__class__")})

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's keywords, as they stand."""
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        """Changes keywords, for the next `fit` or `partial_fit`."""
        names = self._defaults()
        if unknown := [name for name in params if name not in names]:
            raise ValueError(
                f"{type(self).__name__} has no setting {unknown[0]!r}; it has {', '.join(names)}"
            )
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults, params = self._defaults(), self.get_params().items()
        changed = (f"{k}={v!r}" for k, v in params if repr(v) != repr(defaults[k]))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return self._learned is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(preserves_dtype=[]),
            input_tags=InputTags(two_d_array=False, string=True),
        )

    @property
    def _fitted(self) -> Learned:
        if self._learned is None:
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._learned

    def _read(self, corpus: CorpusLike, encoding: str, errors: str) -> Corpus:
        workers = _checks.workers(self.workers)
        return read_corpus(
            corpus, encoding=encoding, errors=errors, workers=workers, progress=self.progress
        )

    def _read_known(self, corpus: CorpusLike, encoding: str, errors: str, known: Keys) -> Corpus:
        """Reads a corpus to apply the model to. No known word at all means a mix-up."""
        ids = self._read(corpus, encoding, errors)
        if ids.item_count > 1 and not ids.holds_any(known):
            example = f", such as {ids.keys().key(0)!r:.60}," if ids.token_count else ""
            raise ValueError(
                f"none of the tokens in these {ids.item_count} sentences{example} is among the "
                f"model's keys, such as {known.key(0)!r:.60}; tokenise them as for fit"
            )
        return ids

    def _to_state(self) -> State:
        state = self._learned_to_state(self._fitted)
        return State({**state.meta, "settings": self._saved_params()}, state.arrays)

    def _saved_params(self) -> dict[str, object]:
        return {name: _as_json(value) for name, value in self.get_params().items()}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        settings = state.meta["settings"].items()
        model = cls(**{k: tuple(v) if isinstance(v, list) else v for k, v in settings})
        model._learned = model._learned_from_state(state)
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        # The keywords go along as they are, since the file keeps only their JSON form.
        keywords = {name: value for name, value in vars(self).items() if name != "_learned"}
        restore = (type(self), ()) if self._learned is None else super().__reduce__()[:2]
        return (*restore, keywords)


def _as_json(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, set | frozenset):
        value = sorted(value, key=repr)
    return [_as_json(item) for item in value] if isinstance(value, list | tuple) else value
