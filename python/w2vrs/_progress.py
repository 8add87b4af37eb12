"""Progress bars, drawn only where someone is watching."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from w2vrs import _checks


class Report(Protocol):
    def __call__(self, newly_done: int, loss: float | None = None, /) -> None: ...


def is_shown(progress: object) -> bool:
    if progress is not None:
        return _checks.flag("progress", progress)
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def progress_bar(
    progress: object, title: str, unit: str, total: int | None = None, done: int = 0
) -> Iterator[Report | None]:
    """Gives the function that moves the bar, or `None` if there is no bar."""
    if not is_shown(progress):
        yield None
        return
    from tqdm.auto import tqdm  # Slow to import, and piped runs never need it.

    # tqdm's monitor is a thread that would outlive the call.
    bar_without_monitor = type("Bar", (tqdm,), {"monitor_interval": 0})
    # Unless a bar is asked for, a quick job shows none.
    delay = 0 if progress else 0.5
    with bar_without_monitor(
        desc=title, unit=f" {unit}", total=total, initial=done, unit_scale=True, delay=delay
    ) as bar:

        def report(newly_done: int, loss: float | None = None, /) -> None:
            if loss is not None:
                bar.set_postfix_str(f"loss {loss:.4f}", refresh=False)
            bar.update(newly_done)

        yield report
