"""What this process has done with a stage, through any of the datasets that are made of it."""

from __future__ import annotations

import copy
import weakref
from collections.abc import Hashable
from dataclasses import dataclass, field

from feedline._dataset.resume.reseeding import with_changes
from feedline._dataset.sharing.shares import deciding, deciding_counters
from feedline._plan.counters import EpochCounter
from feedline._plan.stage import Stage
from feedline._program.program import find


@dataclass(eq=False)
class History:
    is_read: bool = False
    readers: set[Hashable] = field(default_factory=set)  # those that count their own epochs


_histories = weakref.WeakKeyDictionary[EpochCounter, History]()
_copies = weakref.WeakKeyDictionary[EpochCounter, dict[Hashable, EpochCounter]]()


def history_of(counter: EpochCounter) -> History:
    """The same for a stage's counter, and for each that `counted_apart` puts in its place."""
    return _histories.setdefault(counter, History())


def counted_apart(plan: Stage, reader: Hashable) -> Stage:
    """`plan`, with a count of epochs that only plans made for an equal `reader` move on.

    So one process can read each share in turn, and get them all from the same order.
    """
    own = {counter: _copy_for(reader, counter) for counter in deciding_counters(plan)}
    changes = {
        stage: stage.map_settings(lambda x: own.get(x, x) if isinstance(x, EpochCounter) else x)
        for stage in deciding(plan)
        if not own.keys().isdisjoint(find(stage.settings(), EpochCounter))
    }
    return with_changes(plan, changes)


def _copy_for(reader: Hashable, counter: EpochCounter) -> EpochCounter:
    copies = _copies.setdefault(counter, {})
    if reader not in copies:
        own = copies[reader] = copy.copy(counter)
        own.move_to(0)
        _histories[own] = history_of(counter)
        _histories[own].readers.add(reader)
    return copies[reader]
