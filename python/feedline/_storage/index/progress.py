"""A progress bar for indexing that takes long."""

from __future__ import annotations

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence

from feedline._storage import file_system

PATIENCE = 1.0  # seconds


@contextlib.contextmanager
def progress_bar(paths: Sequence[bytes]) -> Iterator[Callable[[int], None]]:
    """Gives a function that takes the bytes done. It draws only on a terminal, and not at first."""
    due = time.monotonic() + PATIENCE
    show: Callable[[int], None] | None = None
    with contextlib.ExitStack() as shown:

        def report(done: int) -> None:
            nonlocal show
            if show is None and time.monotonic() >= due and _on_terminal():
                show = shown.enter_context(_drawn(paths))
            if show is not None:
                show(done)

        yield report


def _on_terminal() -> bool:
    # Some training frameworks put a logger in its place.
    return bool(getattr(sys.stderr, "isatty", bool)())


@contextlib.contextmanager
def _drawn(paths: Sequence[bytes]) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import Progress

    total = file_system.total_size(list(map(os.fsdecode, paths)))
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(f"Indexing {len(paths):,} file(s)", total=total)
        yield lambda done: bar.update(task, completed=done)
