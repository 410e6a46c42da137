"""A plan's pass counters: which there are, and where they stand in a given epoch."""

from __future__ import annotations

from collections import Counter as Tally
from collections.abc import Callable
from typing import Any

from feedline._plan.node import Counter, Node
from feedline._program.program import Operation, Program, find, substitute


def operations_of(node: Node) -> list[Operation]:
    """All that this stage's function may run, in any of its branches."""
    found: list[Operation] = []
    pending = list(find(node.attrs, Program))
    for program in pending:
        for call in program.calls:
            found.append(call.operation)
            pending += find(call.operation.attrs, Program)
    return found


def inner_plans(node: Node) -> list[Node]:
    """The plans of the data sets that this stage's function makes."""
    return [plan for each in operations_of(node) for plan in find(each.attrs, Node)]


def with_operations(node: Node, change: Callable[[Operation], Operation]) -> Node:
    """The stage, with `change` applied to each of its `operations_of`."""

    def changed(value: Any) -> Any:
        if not isinstance(value, Program):
            return value
        return value.with_calls(
            call._replace(operation=change(call.operation.with_attrs(**attrs)))
            for call in value.calls
            for attrs in [substitute(call.operation.attrs, changed)]
        )

    return node.replace(attrs=substitute(node.attrs, changed))


def with_inner_plans(node: Node, change: Callable[[Node], Node]) -> Node:
    """The stage, with `change` applied to each of its `inner_plans`."""

    def changed(operation: Operation) -> Operation:
        plan = operation.attrs.get("plan")
        return operation if plan is None else operation.with_attrs(plan=change(plan))

    return with_operations(node, changed) if inner_plans(node) else node


def has_seeded_draws(node: Node) -> bool:
    """Whether this stage's function may draw from the number of its call: see `numbering`."""
    inner = (each for plan in inner_plans(node) for each in plan.walk())
    own = any(operation.attrs.get("seeded") for operation in operations_of(node))
    return own or any(map(has_seeded_draws, inner))


def may_follow(function: Node, stage: Node) -> bool:
    """Whether a map can be moved behind a stage that only orders elements."""
    return stage.kind != "number" or not has_seeded_draws(function)


def counters_of(plan: Node) -> list[Counter]:
    """Each counter once, in an order that depends only on how the plan was written."""
    found: dict[Counter, None] = {}
    for node in plan.walk():
        found.update(dict.fromkeys(find(node.attrs, Counter)))
        for inner in inner_plans(node):
            found.update(dict.fromkeys(counters_of(inner)))
    return list(found)


def counts_apart(node: Node) -> bool:
    """Whether it is a zip whose inputs all begin the same passes."""
    return node.attrs.get("in_line") is not None


def shared_counters(node: Node) -> set[Counter]:
    """Those that several inputs of this stage use side by side."""
    if len(node.inputs) < 2 or node.kind == "concatenate" or counts_apart(node):
        return set()
    tally = Tally(counter for each in node.inputs for counter in counters_of(each))
    return {counter for counter, count in tally.items() if count > 1}


def passes_in_epoch(plan: Node, counters: list[Counter], epoch: int) -> list[int]:
    """Where `counters` would stand after `epoch` whole iterations."""
    passes = {counter: count * epoch for counter, count in _uses(plan, whole=True).items()}
    for node in plan.walk():
        # Every epoch has the elements that the cache has, or else those of the first pass.
        if node.kind == "cache" and node.attrs["filled"] is not None:
            passes[node.attrs["filled"]] = 1
            passes.update((note, note.begun) for _, note in node.attrs["filled_from"])
    return [passes.get(counter, 0) for counter in counters]


def _uses(node: Node, *, whole: bool) -> Tally[Counter]:
    """The passes that a stage begins when it is started and, if `whole`, read to its end.

    A number of passes that only reading would tell counts as one.
    """
    uses: Tally[Counter] = Tally(find(node.attrs.get("counter"), Counter))
    inputs = node.inputs
    if node.kind == "cache":
        return uses
    if node.kind == "concatenate" and not whole:
        inputs = inputs[:1]
    for each in inputs:
        of_input = _uses(each, whole=whole)
        uses = uses | of_input if counts_apart(node) else uses + of_input
    count = node.attrs["count"] if node.kind == "repeat" else None
    if whole and isinstance(count, int) and count > 0:
        uses = _times(uses, count)
        if node.attrs.get("restart_at_end"):
            uses.update(_uses(inputs[0], whole=False))
    for inner in inner_plans(node) if whole else ():
        uses.update(_times(_uses(inner, whole=True), max(node.cardinality, 1)))
    return uses


def _times(uses: Tally[Counter], factor: int) -> Tally[Counter]:
    return Tally({counter: count * factor for counter, count in uses.items()})
