"""Gives a plan the seeds that were drawn for it in another process."""

from __future__ import annotations

from collections.abc import Container, Mapping
from typing import Any

from feedline._dataset.cache_files import file_description
from feedline._plan.node import Counter, Node
from feedline._program.program import Program, substitute
from feedline._program.seeds import Drawn, Draws, Root
from feedline._values.tensor import Eager


def reseeded(
    plan: Node,
    seeds: Mapping[Root, Root],
    settings: Mapping[Node, Any] | None = None,
    counters: Mapping[Counter, Counter] | None = None,
    kept: Container[Node] = (),
    *,
    is_restored: bool = True,
) -> Node:
    """`plan`, as if it had drawn each value of `seeds` in place of its key, and had `settings`.

    It shares the plan's counters, except those that `counters` replaces. The plans in `kept`
    stay as they are. If it `is_restored`, its caches in memory are empty. If not, a cache file that
    was filled with the old seeds does not serve it.
    """
    stores: dict[int, Any] = {}

    def changed(value: Any) -> Any:
        if isinstance(value, Drawn):
            return value.from_root(seeds.get(value.root, value.root))
        if isinstance(value, Counter):
            return (counters or {}).get(value, value)
        if isinstance(value, Node) and value not in kept:
            inputs = tuple(map(changed, value.inputs))
            attrs = substitute(value.attrs | (settings or {}).get(value, {}), changed)
            if is_restored and isinstance(store := attrs.get("store"), Eager):
                attrs["store"] = stores.setdefault(id(store), store.emptied())  # type: ignore[attr-defined]
            description = attrs.get("description")
            if not is_restored and isinstance(description, str) and description:
                attrs["description"] = file_description(inputs[0])
            return value.replace(inputs=inputs, attrs=attrs)
        if isinstance(value, Program):
            return value.with_calls(
                call._replace(
                    operation=call.operation.with_attrs(**substitute(call.operation.attrs, changed))
                )
                for call in value.calls
            )
        if isinstance(draws := getattr(value, "draws", None), Draws):
            twin = draws.copy()
            twin.salt = changed(draws.salt)
            return value.with_draws(twin)
        return value

    result: Node = changed(plan)
    return result
