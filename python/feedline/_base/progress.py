"""A progress bar, for work that takes a while on a terminal."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import rich.progress

_FIRST_DELAY = 0.5
_INTERVAL = 0.1


class Progress:
    """Any thread may add to `done`. The thread that prints calls `draw`, and at last `hide`.

    `total` is only called if the bar appears.
    """

    def __init__(self, label: str, total: Callable[[], int | None]) -> None:
        self._label, self._total = label, total
        self.done = 0
        # Some training frameworks put a logger in the place of stderr.
        on_terminal = getattr(sys.stderr, "isatty", bool)()
        self._due = time.monotonic() + _FIRST_DELAY if on_terminal else math.inf
        self._bar: rich.progress.Progress | None = None

    def draw(self, done: int | None = None) -> None:
        if done is not None:
            self.done = done
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _INTERVAL
        if self._bar is None:
            from rich import console, progress  # slow to import

            self._bar = progress.Progress(
                console=console.Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.add_task(self._label, total=self._total())
        self._bar.update(self._bar.task_ids[0], completed=self.done)
        self._bar.start()
        self._bar.refresh()

    def hide(self) -> None:
        """Clears its line, until the next `draw`."""
        if self._bar is not None and self._bar.live.is_started:
            self._bar.stop()
