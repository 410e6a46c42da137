"""Lists of the states of all ranks: what a rank takes from one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from feedline._base import errors
from feedline._dataset.compiled import Compiled
from feedline._dataset.resume.lanes import Laned, World
from feedline._dataset.resume.ranks import Shared
from feedline._dataset.resume.state import State, decode, is_state, malformed
from feedline._dataset.sharing.seeds import own_place
from feedline._dataset.sharing.shares import divisions
from feedline._plan.stage import Share


def state_for(ours: Compiled, saved: Any) -> State:
    """What an iterator of that plan goes on from, given its own state or those of all ranks."""
    is_list = isinstance(saved, (list, tuple))
    if is_list and not saved:
        raise malformed("it is an empty list")
    states = [decode(x) for each in saved for x in states_in(each)] if is_list else [decode(saved)]
    laned = Laned.of(ours.node)
    if laned is not None and any(map(World.of, states)):
        return laned.state_from(states, ours, is_list=is_list)
    if not is_list or laned is not None:  # it is refused for what its pipeline was
        return states[0]
    rank, size = [Share(*own_place()[:2]), *divisions(ours.node).values()][-1]
    if len(states) != size and Shared.of(ours.node) is None:
        raise errors.FailedPreconditionError(
            f"The list has {len(states)} iterator states, but the job has {size} ranks. To change "
            "the number of ranks, a job needs distribute(lanes=...) from its start, and no zip, "
            "enumerate or mixture after that."
        )
    return states[rank % len(states)]


def states_in(saved: Any) -> list[Any]:
    """That of an iterator, or those within the state of a loader. Anything else stays as it is."""
    if isinstance(saved, Mapping) and saved.get("_steps_since_snapshot"):
        raise errors.FailedPreconditionError(
            "The loader's state is from an earlier step. Save at a multiple of its "
            "snapshot_every_n_steps."
        )
    return list(_nested_states(saved)) or [saved]


def _nested_states(saved: Any) -> Iterator[Any]:
    if is_state(saved):
        yield saved
    elif isinstance(saved, Mapping):
        for each in saved.values():
            yield from _nested_states(each)
