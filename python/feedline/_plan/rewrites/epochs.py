"""Tells stages how to count epochs, and how to pass over elements when a position is restored."""

from __future__ import annotations

from collections import Counter

from feedline._plan.counters import EpochCounter
from feedline._plan.stage import INFINITE, Stage
from feedline._plan.stages.cache import Cache
from feedline._plan.stages.choose import Choose
from feedline._plan.stages.hints import options_of
from feedline._plan.stages.repeat import Repeat
from feedline._plan.stages.shuffle import Shuffle
from feedline._plan.stages.zip import Zip


def mark_restarts(plan: Stage) -> Stage:
    """Marks the repeats that use up the number of an epoch when they end, as TensorFlow's do.

    Those are all but the ones that its optimiser removes, or fuses with a shuffle.
    """

    if not any(isinstance(stage, Repeat) for stage in plan.walk()):
        return plan
    switches = options_of(plan).experimental_optimization

    def is_on(switch: bool | None) -> bool:
        return switches.apply_default_optimizations is not False if switch is None else switch

    def marked(stage: Stage) -> Stage:
        if not isinstance(stage, Repeat):
            return stage
        is_once = isinstance(stage.count, int) and stage.count == 1
        removed = is_once and is_on(switches.noop_elimination)
        fused = isinstance(stage.inputs[0], Shuffle) and is_on(switches.shuffle_and_repeat_fusion)
        return stage.replace(restart_at_end=not (removed or fused))

    return plan.transform(marked)


def prepare_skipping(
    stage: Stage, once: bool = True, shared: frozenset[EpochCounter] = frozenset()
) -> Stage:
    """`once` says that the stage is started only once, and other inputs use `shared` meanwhile."""
    endless = stage.cardinality == INFINITE
    match stage:
        case Repeat(restarts_input=True):
            if once and shared.isdisjoint(counters := stage.counters()):
                stage = stage.replace(marked_counters=counters)
            once = False
        case Cache():
            once = False
        case Shuffle():
            stage = stage.replace(endless=endless)
        case Zip() | Choose():
            stage = stage.replace(endless=endless, skip_order=_skip_order(stage))
    shared |= _shared_counters(stage)
    return stage.after(*[prepare_skipping(each, once, shared) for each in stage.inputs])


def _shared_counters(stage: Stage) -> set[EpochCounter]:
    inputs = stage.inputs if stage.inputs_compete else ()
    uses = Counter(counter for each in inputs for counter in each.counters())
    return {counter for counter, count in uses.items() if count > 1}


def _skip_order(stage: Zip | Choose) -> list[int] | None:
    """An order in which the inputs can skip one after another, with the same epochs begun."""
    if _shared_counters(stage):
        return None
    if isinstance(stage, Choose):
        return None if stage.stop_on_empty else list(range(len(stage.inputs)))
    finite = [at for at, each in enumerate(stage.inputs) if each.cardinality != INFINITE]
    # An input that is longer than another may skip beyond the end, and must begin no epoch there.
    if len(finite) > 1 and any(_begins_epochs_later(stage.inputs[at]) for at in finite):
        return None
    return finite + [at for at in range(len(stage.inputs)) if at not in finite]


def _begins_epochs_later(plan: Stage) -> bool:
    return any(
        stage.starts_inputs_later
        or isinstance(stage, Cache)
        or any(inner.counters() for inner in stage.inner_plans())
        for stage in plan.walk()
    )
