"""Where a plan divides its elements among processes, and what decides who gets which."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeGuard

from feedline._plan.counters import EpochCounter
from feedline._plan.stage import INFINITE, Seeded, Share, Stage
from feedline._plan.stages import Cache, Cut, Filter, Interleave, Map, Random, Zip
from feedline._program.draws import Drawn, Root
from feedline._program.program import find


def divisions(plan: Stage) -> dict[Stage, Share]:
    """The stages that divide, each with its share."""
    return {stage: stage.share for stage in plan.walk() if stage.share is not None}


def deciding(plan: Stage, values_matter: bool = False) -> Iterator[Stage]:
    """The stages that have a part in which elements there are, or in their order.

    A map is one only if a later stage looks at its results. If `values_matter`, all stages are.
    """
    if isinstance(plan, Interleave) and isinstance(makers := plan.inputs[0], Map):
        # It looks at the datasets that the map makes, but not at their elements.
        yield from deciding(makers.inputs[0], True)
        yield makers
        for inner in makers.inner_plans():
            yield from deciding(inner, values_matter)
    else:
        for at, each in enumerate(plan.inputs):
            yield from deciding(each, values_matter or (at == 0 and plan.looks_at_values))
    if values_matter or not isinstance(plan, Map):
        yield plan
        for inner in plan.inner_plans():
            yield from deciding(inner, True)


def stage_roots(stage: Stage) -> list[Root]:
    """The numbers that were drawn for a shuffle, or another stage that chooses at random."""
    return _roots(stage.seeds) if isinstance(stage, Seeded) else []


def traced_roots(stage: Stage) -> list[Root]:
    """The `stage_roots`, and those for the random operations in the stage's traced function."""
    return stage_roots(stage) + _roots([each.attrs.get("seed") for each in stage.operations()])


def python_roots(stage: Stage) -> list[Root]:
    """Those for a stage's Python functions, which may or may not use them."""
    values = [value for each in stage.operations() for value in each.attrs.values()]
    return _roots([getattr(getattr(value, "draws", None), "salt", None) for value in values])


def _roots(seeds: object) -> list[Root]:
    return [seed.root for seed in find(seeds, Drawn)]


def is_unseeded(roots: list[Root]) -> bool:
    return any(root.differs_by_process for root in roots)


def unseeded_choice(plan: Stage) -> str | None:
    """What to call a stage that chooses otherwise in each process, if there is one."""
    for stage in deciding(plan):
        if is_unseeded(stage_roots(stage)):
            return "random choice" if isinstance(stage, Random) else stage.name
        if is_unseeded(traced_roots(stage)):
            return "random operation that may decide which elements there are"
    return None


def reshuffles(stage: Stage) -> TypeGuard[Seeded]:
    return isinstance(stage, Seeded) and bool(stage.reshuffle)


def draws_by_key(stage: Stage) -> bool:
    """Whether it may draw from its element's key, which is another in each epoch of the source."""
    is_keyed = isinstance(stage, Seeded) and bool(stage.keyed)
    return is_keyed or any(each.keyed for each in stage.operations())


def varies_by_epoch(plan: Stage) -> bool:
    """Whether its order may be another in the next epoch."""
    return any(reshuffles(stage) or draws_by_key(stage) for stage in deciding(plan))


def deciding_counters(plan: Stage) -> list[EpochCounter]:
    """Those of the shuffles and, where a function draws by an element's key, of the sources."""
    stages = list(deciding(plan))
    # What a cache holds was made in one epoch, however many have been begun since.
    cached = _up_to(stages, Cache)
    stages = [stage for stage in stages if stage not in cached]
    keys_matter = any(map(draws_by_key, stages))
    return [each.counter for each in stages if each.counter and (keys_matter or reshuffles(each))]


def split_orders(stages: list[Stage]) -> set[Stage]:
    """The fixed random orders of which a part is used, so that another plan may use the rest."""
    # A filter can choose by position only after a zip, such as that of `enumerate`.
    cut = _up_to(_up_to(stages, Filter), Zip)
    finite = [stage for stage in stages if all(x.cardinality != INFINITE for x in stage.inputs)]
    cut |= _up_to(finite, Cut)
    cached = _up_to(cut, Cache)
    orders = (stage for stage in cut if isinstance(stage, Seeded))
    return {stage for stage in orders if stage in cached or not stage.reshuffle}


def _up_to(stages: Iterable[Stage], last: type[Stage]) -> set[Stage]:
    return {each for stage in stages if isinstance(stage, last) for each in stage.walk()}


def as_written(plan: Stage) -> Stage:
    """`plan` without the changes that keep shares disjoint, as a state of 0.1.0 describes it."""
    return (plan.as_written or plan).map_inputs(as_written)


def may_overlap(plan: Stage) -> bool:
    """Whether its shares overlapped in 0.1.0, which took them from an unseeded order."""
    return any(map(unseeded_choice, divisions(as_written(plan))))
