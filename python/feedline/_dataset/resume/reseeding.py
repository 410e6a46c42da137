"""Gives a plan other seeds than were drawn for it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from feedline._dataset.sharing.shares import deciding
from feedline._plan.stages import Cache, Stage
from feedline._program.draws import Drawn, Draws, Root
from feedline._program.program import substitute
from feedline._values.tensor import Eager


def reseeded(plan: Stage, roots: Mapping[Root, Root]) -> Stage:
    """`plan`, as if it had drawn each value of `roots` in place of its key.

    It shares the plan's counters. Its caches are empty, since their elements may have changed.
    """
    changes, stores = {}, dict[int, Any]()
    for stage in deciding(plan, values_matter=True):
        changes[stage] = with_roots(stage, roots)
        store: Any = stage.store if isinstance(stage, Cache) else None
        if isinstance(store, Eager):
            emptied = stores.setdefault(id(store), store.emptied())  # type: ignore[attr-defined]
            changes[stage] = stage.replace(store=emptied)
    return with_changes(plan, changes)


def with_roots(stage: Stage, roots: Mapping[Root, Root]) -> Stage:
    """Reseeds one stage and its function, but not the plans before it or within it."""

    def changed(value: Any) -> Any:
        if isinstance(value, Drawn):
            return value.from_root(roots.get(value.root, value.root))
        if isinstance(draws := getattr(value, "draws", None), Draws):
            draws = draws.copy()
            draws.salt = changed(draws.salt)
            return value.with_draws(draws)
        return value

    stage = stage.map_settings(changed)
    return stage.map_operations(lambda each: each.with_attrs(**substitute(each.attrs, changed)))


def with_changes(
    plan: Stage,
    changes: Mapping[Stage, Stage],
    follow: Callable[[Stage], Stage] = lambda stage: stage,
) -> Stage:
    """`plan` with other settings for some stages, which may be in its functions' plans too.

    Each stage whose input has changed goes through `follow`. The rest stay the same objects.
    """
    stage = changes.get(plan, plan)
    inner = {each: with_changes(each, changes, follow) for each in stage.inner_plans()}
    if any(old is not new for old, new in inner.items()):
        stage = stage.map_inner_plans(inner.__getitem__)
    inputs = tuple(with_changes(each, changes, follow) for each in plan.inputs)
    return stage if inputs == plan.inputs else follow(stage.after(*inputs))
