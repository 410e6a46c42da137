"""Moves pure maps as late in a plan as they can go, and merges them as they meet.

A whole map passes the stages that only order elements, and leaves the datasets of an interleave.
Other stages let only its decoding pass: see `decoding`.
"""

from feedline._plan.rewrites.decoding import in_two, with_decoding_after
from feedline._plan.rewrites.inner_plans import hoist_inner_maps, inline_datasets
from feedline._plan.rewrites.moving import is_pure_map, may_follow, moved_past
from feedline._plan.stage import Stage
from feedline._plan.stages import Fetch, Function, Interleave, Map, Repeat, Shuffle
from feedline._plan.stages.hints import Prefetch
from feedline._program import fusion
from feedline._program.deferral import cut, spread_laziness
from feedline._program.frames import count_choices
from feedline._program.program import Program


def sink_maps(stage: Stage, shuffled: bool = False) -> Stage:
    """`shuffled` says that the stage's elements will wait in a shuffle, so they should be small."""
    before_shuffle = isinstance(stage, Shuffle) or (shuffled and stage.passes_encoded)
    stage = stage.after(*[sink_maps(each, before_shuffle) for each in stage.inputs])
    match stage:
        case Repeat(in_turn=True) | Interleave(in_turn=True):
            return stage  # below it, a map can still read ahead
        case Interleave():
            return hoist_inner_maps(stage, lambda inner: _last_map_apart(inner, shuffled))
        case Fetch():
            return stage.replace(source=sink_maps(stage.source))
    if len(stage.inputs) == 1 and is_pure_map(before := stage.inputs[0]):
        if isinstance(stage, Prefetch):  # a pure map reads ahead anyway, wherever it ends up
            return before.replace(read_ahead=max(stage.read_ahead, before.read_ahead))
        if stage.only_orders and may_follow(before, stage):
            # A hint to read ahead counted the elements at its own place.
            moved = moved_past(before, stage).after(stage.after(*before.inputs))
            return moved if stage.is_hint else moved.replace(read_ahead=0)
        if isinstance(stage, Function) and stage.pure:
            stage = _merged(before, stage)
    return with_decoding_after(stage, shuffled)


def _merged(first: Map, second: Function) -> Stage:
    return second.after(
        *first.inputs,
        program=inline_datasets(spread_laziness(first.program.then(second.program))),
        captures=[*first.captures, *second.captures],
        names=[*first.names, *second.names],
    )


def _last_map_apart(inner: Stage, shuffled: bool) -> tuple[Stage, list[Map]]:
    inner = sink_maps(inner, shuffled)
    if is_pure_map(inner) and (inner.captures or may_shrink(inner.program)):
        # It has to stay beside what it captures, or behind a shuffle that may take it back.
        whole, inner = inner, in_two(inner)
        if inner is whole:
            return inner, []
    if is_pure_map(inner) and not inner.captures:
        return inner.inputs[0], [inner]
    return inner, []


def offer_maps_to_shuffles(plan: Stage) -> Stage:
    """Lets a shuffle take back the maps that were moved behind it, where they shrink its elements.

    Only the data can tell whether they do. So the shuffle gets their calls as the first half of the
    function that they have become part of, and that function gets a program for the second half.
    """
    return plan.transform(_offering)


def _offering(stage: Stage) -> Stage:
    if not (isinstance(stage, Function) and stage.pure):
        return stage
    program = fusion.drop_unused(stage.program)
    if not may_shrink(program) and program.uses().keys() >= set(program.inputs):
        return stage
    first, second = cut(stage.program, _later_calls(stage.program))
    if count_choices(program) > count_choices(first) + count_choices(second):
        return stage  # The first half would decode frames that the second leaves out.
    source = _offered(stage.inputs[0], stage.replace(program=first))
    return stage if source is None else stage.after(source, second_half=fusion.tuned(second))


def _later_calls(program: Program) -> set[int]:
    """The places from the first call on that was not written before a shuffle."""
    early = [call.operation.before_shuffle for call in program.calls]
    return set(range([*early, False].index(False), len(early)))


def _offered(stage: Stage, half: Function) -> Stage | None:
    """The ordering stages up to `stage`, whose shuffles may do `half`. None if there are none."""
    if not stage.only_orders or not may_follow(half, stage):
        return None
    source = _offered(stage.inputs[0], half)
    if source is not None:
        stage = stage.after(source)
    if not isinstance(stage, Shuffle):
        return None if source is None else stage
    early_map = {"program": fusion.tuned(half.program), "captures": half.captures}
    return stage.replace(early_map=early_map)


def may_shrink(program: Program) -> bool:
    """Whether it has calls from before a shuffle that do more than verify checksums."""
    return any(
        call.operation.before_shuffle and call.operation.name != "unseal" for call in program.calls
    )
