"""What this process has done with a stage, through any of the datasets that are made of it."""

from __future__ import annotations

import copy
import weakref
from collections.abc import Hashable
from dataclasses import dataclass, field

from feedline._plan.node import Counter


@dataclass(eq=False)
class History:
    is_read: bool = False
    readers: set[Hashable] = field(default_factory=set)  # those that count their own epochs


_histories: weakref.WeakKeyDictionary[Counter, History] = weakref.WeakKeyDictionary()
_copies: weakref.WeakKeyDictionary[Counter, dict[Hashable, Counter]] = weakref.WeakKeyDictionary()


def history_of(counter: Counter) -> History:
    """The same for a stage's counter, and for each `own_counter` of it."""
    return _histories.setdefault(counter, History())


def own_counter(counter: Counter, reader: Hashable) -> Counter:
    """One for the same stage, which counts only the epochs of an equal `reader`."""
    copies = _copies.setdefault(counter, {})
    if reader not in copies:
        own = copies[reader] = copy.copy(counter)
        own.begun, own.peeks = 0, None
        _histories[own] = history_of(counter)
        _histories[own].readers.add(reader)
    return copies[reader]
