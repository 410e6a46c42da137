"""A progress bar, for work that takes a while on a terminal."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import rich.progress

_FIRST_DELAY = 0.5
_INTERVAL = 0.1


class Progress:
    """Any thread may advance it. It is drawn by the one that prints, when that calls `draw`."""

    def __init__(self, label: str, total: int | None) -> None:
        self._label, self._total = label, total
        self._done = 0
        self._due = time.monotonic() + _FIRST_DELAY if sys.stderr.isatty() else float("inf")
        self._bar: rich.progress.Progress | None = None

    def advance(self, amount: int) -> None:
        self._done += amount

    def draw(self) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _INTERVAL
        if self._bar is None:
            from rich.console import Console
            from rich.progress import Progress as Bar

            self._bar = Bar(
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.add_task(self._label, total=self._total)
        self._bar.update(self._bar.task_ids[0], completed=self._done)
        self._bar.start()
        self._bar.refresh()

    def hide(self) -> None:
        """Clears its line, until the next `draw`."""
        if self._bar is not None and self._bar.live.is_started:
            self._bar.stop()
