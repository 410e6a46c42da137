"""The states of a pipeline with lanes, and how the lanes pass to other ranks or workers.

A rank's position has a cursor for its lanes, with the count and the position of each. On another
world size, each rank puts such a cursor together from all ranks' states. The stages after
`distribute` then start afresh, and are told how many elements have gone by.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from feedline._base import errors
from feedline._core import Position
from feedline._dataset.progress import Progress
from feedline._dataset.resume.planned import Planned
from feedline._dataset.resume.state import State, malformed
from feedline._dataset.sharing.shares import deciding_counters
from feedline._plan import planner
from feedline._plan.stages import Batch, Filter, IgnoreErrors, Stage, Step, Take
from feedline._plan.stages.lanes import DistributeLanes, Lanes
from feedline._plan.worker_split import ForWorker


class World(NamedTuple):
    """Who saved a state, as its "world" lists it."""

    rank: int
    size: int
    worker: int
    workers: int
    batch: int
    lanes: int
    offset: int  # the elements that all ranks had taken when the lanes were last dealt to them

    @classmethod
    def of(cls, state: State) -> World | None:
        """None unless the state has lanes."""
        numbers = state.origin.world
        if len(numbers) != len(cls._fields):
            return None
        world = cls(*numbers)
        if world.rank >= world.size or world.worker >= world.workers:
            raise malformed("its 'world' contradicts itself")
        return world

    def __str__(self) -> str:
        worker = f"worker {self.worker} of " if self.workers > 1 else ""
        return f"{worker}rank {self.rank}"


class _Lane(NamedTuple):
    given: int
    position: Position


class Laned(NamedTuple):
    """A plan that is one chain of stages `after` a `distribute` with lanes, the last one first."""

    distribute: DistributeLanes
    after: list[Stage]

    @classmethod
    def of(cls, plan: Stage) -> Laned | None:
        """None if the plan has another form."""
        after: list[Stage] = []
        while not isinstance(plan, DistributeLanes):
            if len(plan.inputs) != 1:
                return None
            after.append(plan)
            plan = plan.inputs[0]
        return cls(plan, after)

    @property
    def settings(self) -> list[tuple[Stage, str]]:
        """Those in which the saved pipeline may differ."""
        sizes = [(stage, "size") for stage in self.after if isinstance(stage, Batch)]
        return [(self.distribute, "rank"), (self.distribute, "world_size"), *sizes]

    def world(self, offset: int) -> list[int]:
        workers = [(x.worker, x.workers) for x in self.after if isinstance(x, ForWorker)]
        share, batch = self.distribute.share, _batch_size(self.after)
        return [*share, *(workers[0] if workers else (0, 1)), batch, self.distribute.lanes, offset]

    def comparable(self, stages: list[str], world: list[int]) -> int:
        """A later function may have been traced with the rank, or with the size of a batch."""
        return len(stages) if world[:-1] == self.world(0)[:-1] else len(_in_lanes(stages))

    def translate(self, world: list[int], progress: Progress) -> tuple[int, Progress]:
        return world[-1], progress

    def starting_at(self, plan: Stage, offset: int) -> Stage:
        """`plan`, whose later stages know that all ranks have taken `offset` elements."""
        if not offset:
            return plan
        stage: Stage = self.distribute.replace(resumed_at=offset)
        for at, later in reversed(list(enumerate(self.after))):
            stage = later.after(stage)
            if isinstance(stage, Take) and isinstance(stage.count, int) and stage.count >= 0:
                taken = offset // (self.distribute.world_size * _batch_size(self.after[at:]))
                stage = stage.replace(count=max(stage.count - taken, 0))
        return stage

    def state_from(self, states: Sequence[State], ours: Planned, *, is_list: bool) -> State:
        """The state from which this rank, or this worker, goes on."""
        by_place = complete_or_own(states, None if is_list else World(*self.world(0)))
        own = by_place.get(World(*self.world(0))[:-1])
        if other := {state.origin.world[-2] for state in states} - {self.distribute.lanes}:
            raise errors.FailedPreconditionError(
                f"The iterator state comes from a job of {min(other)} lanes, and this one has "
                f"{self.distribute.lanes}. The number of lanes cannot change."
            )
        if is_list:
            self._require_one_job(states, ours)
        # A new loader starts with its first worker, whichever had the next batch.
        if own is not None and not (is_list and own.origin.world[3] > 1):
            return _with_layout(own, ours) if own.origin.world[-1] else own
        return _with_layout(self._dealt_anew(states, ours), ours)

    def _require_one_job(self, states: Sequence[State], ours: Planned) -> None:
        deciding = set(deciding_counters(self.distribute))
        for state in states[1:]:
            first, other = states[0].origin, state.origin
            pair = f"{World.of(states[0])} and {World.of(state)}"
            if _common_to_ranks(first.stages) != _common_to_ranks(other.stages):
                raise _refusal(f"{pair} saved them from different pipelines")
            if first.files != other.files:
                raise _refusal(f"{pair} read different files")
            epochs = zip(ours.counters, first.passes, other.passes, strict=False)
            if any(counter in deciding and a != b for counter, a, b in epochs):
                raise _refusal(f"{pair} saved them in different epochs")
        if self._stateful_stage() is None and self._has_equal_steps():
            _require_same_step([lane.given for lane in self._lanes_in(states)])

    def _has_equal_steps(self) -> bool:
        is_even = self.distribute.remainder != "keep" or self.distribute.never_ends
        return is_even and not any(map(_drops, self.after))

    def _stateful_stage(self) -> Stage | None:
        """A later stage whose position belongs to one rank, and cannot pass to another."""
        for at, stage in enumerate(self.after):
            counts_steps = isinstance(stage, Take) and not any(map(_drops, self.after[at:]))
            if not (isinstance(stage, Step) or stage.one_to_one or _drops(stage) or counts_steps):
                return stage
        return None

    def _lanes_in(self, states: Sequence[State]) -> list[_Lane]:
        """All lanes. Of a rank's workers, the one that is furthest gave the last batch."""
        lanes = [_Lane(0, Position())] * self.distribute.lanes
        running = {state.origin.world[0] for state in states if not state.progress.ended}
        for state in states:
            rank, size = state.origin.world[:2]
            for number, lane in zip(range(rank, len(lanes), size), _lanes_of(state), strict=False):
                lanes[number] = max(lanes[number], lane, key=lambda x: (x.given, x.position.ended))
            # What such a rank has skipped after its last element must not be counted again.
            if rank not in running and not any(isinstance(each, Take) for each in self.after):
                lanes[rank::size] = [_Lane(n, at.at_end()) for n, at in lanes[rank::size]]
        return lanes

    def _dealt_anew(self, states: Sequence[State], ours: Planned) -> State:
        if (stage := self._stateful_stage()) is not None:
            raise errors.FailedPreconditionError(
                f"The iterator states cannot pass to other ranks, workers or batches, because "
                f"{stage.name} comes after distribute and belongs to one rank. Resume as the job "
                f"was, or put {stage.name} before distribute in a new job."
            )
        rank, size = self.distribute.share
        lanes = self._lanes_in(states)
        offset = sum(lane.given for lane in lanes)
        if self.distribute.is_evened and offset % size:
            raise errors.FailedPreconditionError(
                f"After {offset} elements, the rest of this epoch cannot be divided evenly among "
                f"{size} ranks. Resume on a world size that divides {offset}."
            )
        own = lanes[rank::size]
        turn = min(range(len(own)), key=lambda at: (own[at].position.ended, own[at].given))
        key = max(_lanes_cursor(state).numbers[:1] for state in states)
        numbers = [*key, rank, size, turn, *(lane.given for lane in own)]
        position = Position("lanes", numbers, [lane.position for lane in own])
        for kind in reversed(list(_later_cursors(ours))):
            position = Position(kind, [0], [position])
        position = position if key else Position()  # no rank has taken a step
        ended = all(state.progress.ended for state in states)
        progress = Progress(ended=ended, losses=_losses_for(states, rank, size), position=position)
        # Ranks may have drawn their own seeds for augmentation, and keep them as far as they can.
        heir = rank % states[0].origin.world[1]
        base = next(state for state in states if state.origin.world[0] == heir)
        origin = base.origin._replace(world=[*base.origin.world[:-1], offset])
        return State(origin, base.counters, progress)


def complete_or_own(states: Sequence[State], ours: World | None) -> dict[tuple[int, ...], State]:
    """The states by who saved them. They must be those of a whole job, or else `ours` alone."""
    worlds = [world for world in map(World.of, states) if world is not None]
    if len(worlds) < len(states):
        raise _refusal("only some of them come from a pipeline with lanes")
    places: list[tuple[int, ...]] = [world[:-1] for world in worlds]
    by_place = dict(zip(places, states, strict=True))
    if ours is not None and list(by_place) == [ours[:-1]]:
        return by_place
    if len(sizes := sorted({world.size for world in worlds})) > 1:
        raise _refusal(f"some come from a job of {sizes[0]} ranks, and some from {sizes[1]}")
    saved = Counter((world.rank, world.worker) for world in worlds)
    if twice := [world for world in worlds if saved[world.rank, world.worker] > 1]:
        raise _refusal(f"the state of {twice[0]} is there twice")
    workers = {world.rank: world for world in sorted(worlds, key=lambda each: each.workers)}
    for rank in range(sizes[0]):
        world = workers.get(rank, worlds[0])._replace(rank=rank)
        if (lost := next((w for w in range(world.workers) if not saved[rank, w]), None)) is None:
            continue
        raise errors.FailedPreconditionError(
            f"The state of {world._replace(worker=lost)} of {world.size} is missing. A rank's own "
            "state fits only the same rank, world size, batch size and workers. For any others, "
            "load the list of all states that data.gather_states returns on every rank."
        )
    return by_place


def _require_same_step(given: list[int]) -> None:
    """The ranks take turns among the lanes, so no lane is ahead of an earlier one."""
    if given[0] - given[-1] > 1 or any(a < b for a, b in pairwise(given)):
        raise _refusal("the ranks saved them after different numbers of batches")


def _lanes_cursor(state: State) -> Position:
    position = state.progress.position or Position()
    while position.kind != "lanes" and position.skip == 0 and len(position.inputs) == 1:
        position = position.inputs[0]
    return position


def _lanes_of(state: State) -> list[_Lane]:
    position = _lanes_cursor(state)
    given = position.numbers[4:]
    if position.kind not in ("", "lanes") or position.skip or len(given) != len(position.inputs):
        raise _refusal("the stages after distribute were others when they were saved")
    lanes = [each.at_end() if position.ended else each for each in position.inputs]
    return list(map(_Lane, given, lanes))


def _later_cursors(ours: Planned) -> Iterator[str]:
    """The kinds of the cursors after the lanes, the last one first. Each has one count."""
    stage = planner.plan(ours.node, optimise=ours.optimise).root
    while not isinstance(stage, Lanes):
        if stage.has_cursor:
            yield stage.core_name
        stage = stage.inputs[0]


def _losses_for(states: Sequence[State], rank: int, size: int) -> list[int]:
    """Each earlier rank's counts pass to one rank, so that the job's total stays the same."""
    of_rank: dict[int, Sequence[int]] = {}
    for state in sorted(states, key=lambda each: sum(each.progress.losses)):
        of_rank[state.origin.world[0]] = state.progress.losses
    totals: Counter[int] = Counter()
    for earlier, losses in of_rank.items():
        totals.update(dict(enumerate(losses)) if earlier % size == rank else {})
    return [totals[at] for at in range(len(totals))]


def _with_layout(state: State, ours: Planned) -> State:
    """Lanes that were dealt anew cannot be replayed, so only the core may refuse their cursors."""
    return state._replace(origin=state.origin._replace(layout=ours.layout))


def _in_lanes(stages: list[str]) -> list[str]:
    """The lines of a fingerprint up to its last `distribute`."""
    later = takewhile(lambda line: not line.startswith("distribute("), reversed(stages))
    return stages[: len(stages) - len(list(later))]


def _common_to_ranks(stages: list[str]) -> list[str]:
    """A map may differ between ranks, as by a seed that follows from the rank."""
    return [line for line in _in_lanes(stages) if not line.startswith("map(")]


def _batch_size(stages: list[Stage]) -> int:
    return math.prod(x.size for x in stages if isinstance(x, Batch) and isinstance(x.size, int))


def _drops(stage: Stage) -> bool:
    return isinstance(stage, (Filter, IgnoreErrors))


def _refusal(reason: str) -> Exception:
    return errors.FailedPreconditionError(f"The iterator states do not belong together: {reason}.")
