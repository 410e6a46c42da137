"""Checks or changes each new stage that chooses by position, so that nothing leaks or is lost."""

from __future__ import annotations

from feedline._base import errors
from feedline._base.failures import ShapeError
from feedline._dataset import splits
from feedline._dataset.probing import first_elements
from feedline._dataset.sharing import workers
from feedline._dataset.sharing.history import counted_apart
from feedline._dataset.sharing.seeds import own_place, with_common_seeds
from feedline._dataset.sharing.shares import (
    deciding,
    deciding_counters,
    divisions,
    draws_by_key,
    is_unseeded,
    stage_roots,
    unseeded_choice,
    varies_by_epoch,
)
from feedline._plan.counters import counter_lock
from feedline._plan.stage import Seeded, Share, Stage
from feedline._plan.stages import Distribute, Filter, Range, Shuffle, Slices, Window, Zip
from feedline._plan.stages.lanes import DistributeLanes
from feedline._plan.stages.selection import Cut, Shard, Skip, Take, take
from feedline._program import context
from feedline._program.program import Program
from feedline._program.seeds import fresh_seed

_MOST_IN_A_LOOK = 32


def safely_selected(stage: Stage) -> Stage:
    """For a new take, skip, shard, distribute, window or filter."""
    if stage.only_fails:
        return stage
    if isinstance(stage, Cut):
        splits.refuse_leaking_range(stage)
    elif (positions := _positions(stage)) is not None:
        splits.refuse_leaking_pattern(stage, positions)
        if isinstance(stage, Filter) and positions == _every(Share(*own_place()[:2])):
            return _divided_by_hand(stage)
    match stage:
        case Take(inputs=[Skip(count=int(start))], count=int(length)) if length > 0:
            is_ranks_block = round(start / length) == own_place().rank
            return _counted_alone(_divided_by_hand(stage) if is_ranks_block else stage, length)
        case Take(count=int(length)) if length >= 0:
            return _counted_alone(stage, length)
        case Shard():
            return _sharded(stage)
        case Distribute():
            return _distributed(stage)
    return stage


def _sharded(shard: Shard) -> Stage:
    if isinstance(shard.num_shards, int) and shard.num_shards == 1:
        return shard
    source, in_job = shard.inputs[0], own_place().world_size > 1
    if not context.in_function():
        if (moved := _shuffled_after(shard, source, in_job)) is not None:
            return moved.replace(depth=shard.depth, as_written=shard)
    elif not isinstance(shard.index, int) and any(map(_differs_by_call, deciding(source))):
        raise ShapeError(
            "shard's index depends on the element, and what it divides is shuffled anew for each "
            "element, so the shards would overlap. Call shard before shuffle."
        )
    return _with_common_order(shard, in_job=in_job)


def _distributed(stage: Distribute) -> Stage:
    if (unseeded := unseeded_choice(stage.inputs[0])) is not None:
        raise ShapeError(
            f"distribute follows an unseeded {unseeded}, so each rank would see another order, "
            "and records would be lost and repeated. Give it a seed= (list_files shuffles by "
            "default), or move it after distribute."
        )
    # Lanes give the same order on every world size, and so need the same seeds.
    is_alone = stage.world_size == 1 and not isinstance(stage, DistributeLanes)
    return stage if is_alone else _with_common_order(stage, in_job=True)


def _divided_by_hand(stage: Stage) -> Stage:
    """For a stage that keeps just the positions that a rank would choose as its share."""
    is_whole = own_place().world_size > 1 and not divisions(stage)
    if is_whole and not context.in_function() and unseeded_choice(stage.inputs[0]):
        return _with_common_order(stage, in_job=False)
    return stage


def _with_common_order(division: Stage, *, in_job: bool) -> Stage:
    source = with_common_seeds(division.inputs[0], division.name, in_job=in_job)
    if (share := division.share) is not None:
        source = counted_apart(source, share)
        workers.count_as_inherited(source, str(share.total))
    if source is division.inputs[0]:
        return division
    # In a function, the stage may hold traced values.
    return division.after(source, as_written=None if context.in_function() else division)


def _shuffled_after(shard: Shard, stage: Stage, in_job: bool) -> Stage | None:
    """`shard`, followed by the unseeded shuffle that `stage` ends in. None if it ends otherwise.

    A common seed chooses the members, and the process's own seed their order. So a program that
    builds its dataset anew for each epoch still gets a new order.
    """
    if stage.one_to_one:
        moved = _shuffled_after(shard, stage.inputs[0], in_job)
        return moved and stage.after(moved, cardinality=shard.cardinality)
    roots = stage_roots(stage)
    is_own = roots and (in_job or is_unseeded(roots))
    if not (isinstance(stage, Shuffle) and stage.reshuffle and is_own and shard.share):
        return None
    source, size = stage.inputs[0], stage.buffer_size
    # Nobody asked list_files for a random choice. Its shards hold however ranks count epochs.
    if not (isinstance(source, Slices) and source.listing is not None):
        source = stage.replace(seeds=(fresh_seed(), fresh_seed()), seeded=False)
        size = -(-size // shard.share.total) if isinstance(size, int) and size > 0 else size
    members = shard.after(source, spec=source.spec, depth=stage.depth)
    moved = _with_common_order(members, in_job=in_job)
    return stage.after(moved, buffer_size=size, cardinality=shard.cardinality)


def _differs_by_call(stage: Stage) -> bool:
    """Whether a function that makes this stage gets another order each time."""
    return isinstance(stage, Seeded) and bool(stage.keyed or (stage.reshuffle and stage.counter))


def _counted_alone(stage: Stage, length: int) -> Stage:
    """A take of a share counts its own epochs, so one rank may read it without getting ahead."""
    if not any(map(varies_by_epoch, divisions(stage))):
        return stage
    # The longer ones count together, since the number of steps in an epoch may vary.
    part = counted_apart(stage, min(length, _MOST_IN_A_LOOK + 1))
    with counter_lock:
        for own, of_share in zip(deciding_counters(part), deciding_counters(stage), strict=True):
            own.begun = max(own.begun, of_share.next_for_share)
    return part


def _every(share: Share) -> list[int]:
    return list(range(share.number, splits.POSITIONS, share.total))


def _positions(stage: Stage) -> list[int] | None:
    """Those that a stage keeps of a random order's first, if the elements' values do not matter."""
    if context.in_function() or not any(isinstance(each, Seeded) for each in stage.walk()):
        return None
    match stage:
        case Shard(share=Share() as share):
            return _every(share)
        case Window(size=int(size), shift=int(shift), stride=1):
            return [at for at in range(splits.POSITIONS) if at % shift < size]
        case Filter() if not draws_by_key(stage):
            return _kept_numbers(stage)
    return None


def _kept_numbers(stage: Filter) -> list[int] | None:
    """Runs a filter that follows `enumerate` on the numbers alone, if it needs no more."""
    pairs = stage.inputs[0]
    while pairs.is_hint:
        pairs = pairs.inputs[0]
    if not (isinstance(pairs, Zip) and isinstance(numbers := pairs.inputs[0], Range)):
        return None
    whole = stage.program
    number, *others = whole.inputs
    outputs = number, whole.outputs[-1]
    program = Program(whole.types, [number], whole.constants, whole.calls, outputs)
    program = program.pruned(lambda _: False)
    if not program.pure or program.uses().keys() & set(others):
        return None
    first = take(numbers, splits.POSITIONS)
    kept = first_elements(stage.after(first, program=program, spec=numbers.spec))
    try:
        return [int((each[0] - numbers.start) // numbers.step) for each in iter(kept, None)]
    except errors.OpError:
        return None
