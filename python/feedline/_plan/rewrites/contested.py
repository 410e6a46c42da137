"""Finds the stages that must not read ahead, because a shuffle's epochs are counted across them.

In a mixture of `s.repeat()` and `s.map(f).repeat()`, each new epoch takes the next number of one
counter, whichever branch needs it first. A stage that reads ahead counts in a copy, so both would
use the same number.
"""

from __future__ import annotations

from collections import Counter

from feedline._plan.counters import EpochCounter
from feedline._plan.stage import Stage
from feedline._plan.stages.bases import Seeded


def mark_contested(stage: Stage, contested: frozenset[EpochCounter] = frozenset()) -> Stage:
    """Sets `in_turn` on each stage that may begin an epoch that another branch also counts."""
    if stage.inputs_compete:
        branches = Counter(counter for each in stage.inputs for counter in _counters(each))
        contested |= {counter for counter, count in branches.items() if count > 1}
    stage = stage.after(*[mark_contested(each, contested) for each in stage.inputs])
    if contested and contested & _begun_while_running(stage):
        return stage.replace(in_turn=True)
    return stage


def _counters(plan: Stage) -> set[EpochCounter]:
    """Those whose numbers decide an order, rather than only keys."""
    found: set[EpochCounter] = set()
    for stage in plan.walk():
        if isinstance(stage, Seeded) and stage.counter is not None:
            found.add(stage.counter)
        found.update(*map(_counters, stage.inner_plans()))
    return found


def _begun_while_running(plan: Stage) -> set[EpochCounter]:
    found: set[EpochCounter] = set()
    for stage in plan.walk():
        restarted = stage.inputs if stage.starts_inputs_later else ()
        found.update(*map(_counters, [*restarted, *stage.inner_plans()]))
    return found
