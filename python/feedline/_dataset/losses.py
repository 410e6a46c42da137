"""What `ignore_errors` has dropped."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from feedline._base.failures import known_place, place_text
from feedline._base.printable import printable, printable_lines
from feedline._base.urls import shown
from feedline._program.sources import without_source


class Loss(NamedTuple):
    """One record, element or damaged stretch of a file that was dropped.

    Attributes:
        path: The file, or None if the element came from none.
        record: Its index in that file, or None. A damaged stretch counts as one record.
        offset: The byte at which it starts, after inflating, or None.
        reason: What the error would have said about the data.
    """

    path: str | None
    record: int | None
    offset: int | None
    reason: str

    def __str__(self) -> str:
        where = place_text(self.record, self.offset)
        place = "" if self.path is None else f"{self.path}{where}: "
        return printable(place) + printable_lines(self.reason)


def loss_from_core(path: bytes, record: int, offset: int, reason: bytes) -> Loss:
    place = known_place(record, offset)
    text = without_source(reason.decode("utf-8", "backslashreplace"))
    return Loss(shown(os.fsdecode(path)) or None, *place, text)


class Skipped(list[Loss]):
    """The first 1,000 losses of an iterator, in order. `total` counts all of them."""

    def __init__(self, losses: Iterable[Loss] = (), total: int = 0) -> None:
        super().__init__(losses)
        self.total = total

    def __repr__(self) -> str:
        return f"Skipped({super().__repr__()}, total={self.total})"


def loss_logger(log_warning: bool) -> Callable[..., Any] | None:
    """What the core calls for each loss, if it is to be logged."""
    if isinstance(log_warning, int) and log_warning not in (0, 1):
        raise TypeError(
            f"log_warning must be True or False. For a limit, pass max_errors={log_warning}."
        )
    return partial(_report, _log) if log_warning else None


def _report(on_loss: Callable[[Loss], object], arguments: Sequence[Any], key: int) -> list[Any]:
    (path, reason), (record, offset) = (each.tolist() for each in arguments)
    on_loss(loss_from_core(path, record, offset, reason))
    return []


def _log(loss: Loss) -> None:
    import logging  # few need it, and it is slow to import

    logging.getLogger("feedline").warning("Skipped bad data. %s", loss)
