"""Tells stages how to count epochs, and how to pass over elements and save positions with them."""

from collections import Counter
from collections.abc import Callable, Iterable

from feedline._plan.counters import EpochCounter
from feedline._plan.stage import INFINITE, Seeded, Stage
from feedline._plan.stages import Cache, Choose, Repeat, Shuffle, Zip
from feedline._plan.stages.hints import options_of
from feedline._plan.stages.interleave import Interleave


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


def prepare_skipping(plan: Stage) -> Stage:
    """Lets stages with several inputs pass over elements without making them."""

    def prepared(stage: Stage) -> Stage:
        if isinstance(stage, Choose):
            stage = stage.replace(endless=stage.cardinality == INFINITE)
        if isinstance(stage, (Zip, Choose)):
            stage = stage.replace(skip_order=_skip_order(stage))
        return stage

    return plan.transform(prepared)


def choose_saved_counters(plan: Stage) -> Stage:
    """Gives each stage the counters that it must save, so that a restore begins the same epochs.

    Those are the counters of the inputs that it starts while it runs, or that its inputs share.
    """

    def chosen(stage: Stage) -> Stage:
        counters: list[EpochCounter] = []
        if isinstance(stage, Choose):
            stage = stage.replace(source_counters=[each.counters() for each in stage.sources])
        if isinstance(stage, Interleave):
            inner = (plan for each in stage.walk() for plan in each.inner_plans())
            counters = list(dict.fromkeys(counter for each in inner for counter in each.counters()))
        elif isinstance(stage, Repeat) and stage.inputs[0].cardinality == INFINITE:
            pass
        elif stage.starts_inputs_later:
            counters = stage.counters()
        elif shared := _shared_counters(stage):
            counters = [counter for counter in stage.counters() if counter in shared]
        return stage.replace(saved_counters=counters) if counters else stage

    return plan.transform(chosen)


def _shared_counters(
    stage: Stage, counters: Callable[[Stage], Iterable[EpochCounter]] = Stage.counters
) -> set[EpochCounter]:
    inputs = stage.inputs if stage.inputs_compete else ()
    uses = Counter(counter for each in inputs for counter in counters(each))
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


def mark_contested(stage: Stage, contested: frozenset[EpochCounter] = frozenset()) -> Stage:
    """Sets `in_turn` on each stage that may begin an epoch that another branch also counts.

    In a mixture of `s.repeat()` and `s.map(f).repeat()`, each new epoch takes the next number of
    one counter, whichever branch needs it first. A stage that reads ahead counts in a copy, so both
    would use the same number.
    """
    contested |= _shared_counters(stage, _counters)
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
