"""Reads what a settled position says of its pipeline's mixture.

The core's `choose.cc`, `holding_input.cc` and `select.cc` describe the numbers of the cursors.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from feedline._core import Position
from feedline._plan.stages.choose import Era

# Their cursors are made once they have taken all that they need for the elements that follow.
_SKIP_ALONE = {"interleave", "unbatch", "shuffle"}


class SourceCounts(NamedTuple):
    """How much one dataset of a mixture has given.

    Attributes:
        elements: The elements that the mixture has taken from it.
        passes: How often it has been read to its end, or has begun another round of its `repeat`.
    """

    elements: int
    passes: int


def _paths(position: Position) -> Iterator[list[Position]]:
    """For each lane, the present positions from the last stage back to the mixture or a source."""
    inputs = [] if position.kind == "choose" else position.inputs
    if not inputs:
        yield [position]
    elif position.kind != "lanes":
        inputs = inputs[-1:] if position.kind == "held" else inputs[:1]
    for each in inputs:
        yield from ([position, *path] for path in _paths(each))


def is_exact(position: Position) -> bool:
    """Whether a restore reads nothing of the mixture, other than what later stages held."""
    for path in _paths(position):
        if any(each.skip and each.kind not in _SKIP_ALONE for each in path):
            return False
        if path[-1].kind == "choose" and path[-1].numbers[1:2] != [0]:
            return False
    return True


def has_run_out(position: Position) -> bool:
    """Whether a later stage has met the mixture's end, in any lane."""
    return any(each.ended for path in _paths(position) for each in path)


def eras_held(position: Position) -> set[int]:
    """The mixture's eras that a restore reads again."""
    if position.kind == "choose":
        return set()
    inputs = position.inputs[:1] if position.kind == "interleave" else position.inputs
    own = position.numbers[4::4][: len(inputs) - 1] if position.kind == "held" else []
    return set(own).union(*map(eras_held, inputs))


def source_counts(position: Position, eras: Sequence[Era]) -> list[SourceCounts] | None:
    """For the sources of the last era. None if a later stage is replayed, and hides them."""
    lanes = [path[-1] for path in _paths(position)]
    if any(lane.kind != "choose" and (lane.kind or lane.skip) for lane in lanes):
        return None
    found = [_counts_in_lane(lane, eras) for lane in lanes]
    sources = (
        [lane.get(branch, SourceCounts(0, 0)) for lane in found] for branch in eras[-1].branches
    )
    return [
        SourceCounts(sum(each.elements for each in own), min(each.passes for each in own))
        for own in sources
    ]


def _counts_in_lane(mixture: Position, eras: Sequence[Era]) -> dict[int, SourceCounts]:
    if not mixture.kind:
        return {}
    era, _, *numbers = mixture.numbers
    sources = zip(eras[era].branches, numbers[::2], numbers[1::2], mixture.inputs[1:], strict=False)
    return {
        branch: SourceCounts(elements, _repetitions(source) + has_ended)
        for branch, has_ended, elements, source in sources
    }


def _repetitions(source: Position) -> int:
    repeats = (each for each in next(_paths(source)) if each.kind == "repeat")
    return next((each.numbers[1] for each in repeats), 0)
