"""What callbacks see of a training."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any


@dataclass
class Epoch:
    """A finished epoch: its `number` from 1, its mean `loss`, and the `model` as it then stood."""

    number: int
    loss: float
    make_model: Callable[[], Any] = field(repr=False)

    @cached_property
    def model(self) -> Any:
        """A copy, made when first asked for, which must be during the callback."""
        return self.make_model()

    def announce(self, callbacks: Iterable[Callback]) -> bool:
        """Calls every callback, and tells whether any asked to stop."""
        try:
            results = [callback(self) for callback in callbacks]
        finally:
            self.make_model = _refuse_late_snapshot
        return any(results)


type Callback = Callable[[Epoch], object]


def _refuse_late_snapshot() -> None:
    raise ValueError("the training has moved on; read Epoch.model inside the callback")


def check_callbacks(callbacks: Iterable[Callback]) -> tuple[Callback, ...]:
    listed = tuple(callbacks) if isinstance(callbacks, Iterable) else (None,)
    if not all(map(callable, listed)):
        raise TypeError(f"callbacks must be a list of functions, not {callbacks!r}")
    return listed
