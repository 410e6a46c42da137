"""From a position to a state that can be saved, and back."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

from feedline import errors
from feedline._plan.node import Node
from feedline._plan.passes import inner_plans
from feedline._resume import files, state
from feedline._resume.fingerprint import Fingerprint
from feedline._resume.ranks import Shared
from feedline._resume.reseeding import reseeded
from feedline._resume.state import Progress, State
from feedline._seeds import Root


class Position(NamedTuple):
    counters: list[int]
    passes: list[int]
    marks: list[int]
    progress: Progress
    offset: int  # the elements left out before `distribute`


class Restored(NamedTuple):
    plan: Node  # with the saved seeds, for all later iterations
    remainder: Node  # for this one
    position: Position


class Saver:
    """Saves and restores the positions of one plan."""

    def __init__(self, plan: Node) -> None:
        self._plan = plan
        self._shared = Shared.of(plan)
        self._fingerprint = Fingerprint(plan, self._shared.settings if self._shared else ())
        self._seeds = [root.value for root in self._fingerprint.seeds]

    @cached_property
    def _files(self) -> dict[str, Any]:
        """Kept, since a job may save at every step."""
        return files.describe(self._fingerprint.paths)

    def save(self, position: Position) -> dict[str, Any]:
        counters, passes, marks, progress, offset = position
        stages, seeds = self._fingerprint.stages, self._seeds
        world = self._shared.world(offset) if self._shared else []
        saved = State(stages, self._files, seeds, counters, passes, marks, progress, world)
        return state.encode(saved)

    def restore(self, encoded: Any, counters: int, marks: int) -> Restored:
        """`counters` and `marks` are how many of each an iteration of the plan has."""
        saved = state.decode(encoded)
        self._refuse_if_foreign(saved, counters, marks)
        plan = self._plan
        if saved.seeds != self._seeds or _has_cache(plan):
            roots = zip(self._fingerprint.seeds, map(Root, saved.seeds), strict=True)
            plan = reseeded(plan, dict(roots))
        remainder, offset, progress = plan, 0, saved.progress
        if shared := Shared.of(plan):
            offset, progress = shared.translate(saved.world, progress)
            remainder = shared.starting_at(plan, offset)
        position = Position(saved.counters, saved.passes, saved.marks, progress, offset)
        return Restored(plan, remainder, position)

    def _refuse_if_foreign(self, saved: State, counters: int, marks: int) -> None:
        ours = self._fingerprint
        if difference := ours.difference(saved.stages):
            raise _refusal("another pipeline", difference)
        sizes = [len(each) for each in (saved.seeds, saved.counters, saved.passes, saved.marks)]
        if sizes != [len(ours.seeds), counters, counters, marks]:
            raise _refusal("another pipeline", "its branches shared other stages")
        if difference := files.difference(saved.files, ours.paths, files.describe(ours.paths)):
            raise _refusal("other files", difference)


def _refusal(origin: str, difference: str) -> Exception:
    return errors.FailedPreconditionError(f"The iterator state comes from {origin}: {difference}.")


def _has_cache(plan: Node) -> bool:
    return any(
        node.kind == "cache" or any(map(_has_cache, inner_plans(node))) for node in plan.walk()
    )
