"""The stage that reads its input again and again."""

import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any

from feedline._base import failures
from feedline._plan.counters import EpochCounter
from feedline._plan.fields import IntSetting, hint, integer_setting
from feedline._plan.stage import INFINITE, UNKNOWN, Ordering, Stage, times


class Repeat(Ordering):
    """Gives `count` epochs of its input, or epochs without end if that is negative.

    Attributes:
        restart_at_end: It starts its input once more when it ends: see `mark_restarts`.
    """

    count: IntSetting
    on_empty: Callable[..., Any] = hint()
    restart_at_end: bool = hint(default=False)

    name = "repeat"
    starts_inputs_later = True

    def length(self) -> int:
        length = self.inputs[0].cardinality
        if not isinstance(self.count, int):
            return UNKNOWN
        if self.count == 0 or length == 0:
            return 0
        if self.count < 0:
            return INFINITE
        return length * self.count if length > 0 else length

    @property
    def runs_in_lanes(self) -> bool:
        return True

    @property
    def restarts_input(self) -> bool:
        """Whether it may get past the first epoch of its input."""
        is_once = isinstance(self.count, int) and self.count in (0, 1)
        return not is_once and self.inputs[0].cardinality != INFINITE

    def epochs_begun(self, *, whole: bool) -> Counter[EpochCounter]:
        begun = super().epochs_begun(whole=whole)
        if whole and isinstance(self.count, int) and self.count > 0:
            begun = times(begun, self.count)
            if self.restart_at_end:
                begun += super().epochs_begun(whole=False)
        return begun


def repeat(source: Stage, count: Any) -> Stage:
    count = INFINITE if count is None else integer_setting(count, "count")
    return Repeat((source,), count=count, on_empty=_EmptyWarning(*failures.user_line()))


class _EmptyWarning:
    """Called from the pool, so it remembers the line to blame."""

    def __init__(self, filename: str, line: int) -> None:
        self._place = filename, line

    def __call__(self, arrays: list[Any], key: int) -> list[Any]:
        message = "repeat() ends at once, because its input has no elements. Are the files empty?"
        warnings.warn_explicit(message, UserWarning, *self._place)
        return []
