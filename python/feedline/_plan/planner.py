"""From a plan as written to the plan that runs.

First, pure maps sink below the stages that only order elements, and merge as they meet. Columns
that nothing reads are dropped. Then each chain of maps, filters and a batch becomes one "work"
stage, which the core runs as one task.
"""

from __future__ import annotations

from typing import Any

from feedline._plan import choosing, lookups
from feedline._plan.bad_elements import guard_skipping
from feedline._plan.contested import mark_contested
from feedline._plan.early_maps import offer_to_shuffles
from feedline._plan.needs import drop_unread
from feedline._plan.node import Node
from feedline._plan.numbering import numbered
from feedline._plan.sinking import sink_maps
from feedline._program import fusion
from feedline._program.program import Program

# Sources that are worth a thread hand-off, even in a data set that is made for one element.
FILE_SOURCES = {"records", "lines", "fixed_length_records"}


def plan(node: Node, *, optimise: bool = True, nested: bool = False) -> Node:
    """The plan to run. Without `optimise`, each stage runs as written: the reference for tests.

    A `nested` plan is run by another stage, and the others by an iterator.
    """
    node = mark_contested(guard_skipping(node))
    ahead = not nested or any(each.kind in FILE_SOURCES for each in node.walk())
    node = lookups.with_tickets(node, sink_maps if optimise else None)
    if optimise:
        node = drop_unread(choosing.sink_fetches(sink_maps(choosing.distribute_early(node))))
        node = offer_to_shuffles(node)
    node = _group(node, optimise, ahead)
    if not nested and not (node.kind == "work" and node.attrs["ahead"]):
        node = _work(node, [], ahead=True)
    return _tune(node) if optimise else node


def plan_lookup(node: Node) -> dict[str, Any]:
    """The lookup that gives the elements of a plan from `by_position`."""
    return lookups.describe(numbered(node), sink_maps)


def _work(source: Node, steps: list[dict[str, Any]], **attrs: Any) -> Node:
    attrs = {"steps": steps, "parallelism": 0, "depth": 0, **attrs}
    return Node("work", [source], attrs, source.spec)


def _is_light(program: Program) -> bool:
    """Whether it only makes a data set, which is less work than handing it to another thread."""
    return all(call.operation.name == "bind_plan" for call in program.calls)


def _group(node: Node, merge: bool, ahead: bool) -> Node:
    node = node.replace(inputs=tuple(_group(each, merge, ahead) for each in node.inputs))
    if node.kind not in ("fetch", "map", "filter", "batch", "prefetch", "options"):
        return node
    source = node.inputs[0]
    if node.kind == "options":
        return source
    depth = node.attrs.get("depth", 0)
    in_turn = node.attrs.get("in_turn", False)
    if node.kind == "prefetch":
        if in_turn:
            return source
        if source.kind == "work" and source.attrs["ahead"]:
            return source.with_attrs(depth=max(depth, source.attrs["depth"]))
        return _work(source, [], ahead=True, depth=depth)

    step = {**node.attrs, "step": node.kind}
    program = node.attrs.get("program")
    if node.attrs.get("impure") or (program is not None and not program.pure):
        calls = None if in_turn else node.attrs["parallel_calls"]
        # Unless it was asked to run in parallel, it runs in order, and only when it is needed.
        return _work(source, [step], ahead=calls is not None, parallelism=calls or 0, pure=False)
    ahead = ahead and not in_turn and not (program is not None and _is_light(program))
    if merge and source.kind == "work" and source.attrs.get("pure", True):
        steps = source.attrs["steps"]
        if node.kind != "batch":
            depth = max(depth, source.attrs["depth"])
        if node.kind != "batch" or (
            steps and all(each["step"] in ("fetch", "map") for each in steps)
        ):
            ahead = ahead or source.attrs["ahead"]
            return source.with_attrs(steps=[*steps, step], depth=depth, ahead=ahead)
    return _work(source, [step], ahead=ahead, depth=depth)


def _keep_cadence(node: Node) -> Node:
    """Lets the maps before `ignore_errors().batch()` work on just the elements of each batch."""
    skipping = node.inputs[0]
    batch: dict[str, Any] = next(iter(node.attrs["steps"]), {})
    if skipping.kind != "ignore_errors" or type(batch.get("size")) is not int:
        return node
    maps = skipping.inputs[0]
    if maps.kind != "work" or not maps.attrs["ahead"] or not maps.attrs.get("pure", True):
        return node
    if {step["step"] for step in maps.attrs["steps"]} - {"fetch"} != {"map"}:
        return node
    *steps, last = maps.attrs["steps"]
    last = {**last, "stacked": all(rule["rule"] == "stack" for rule in batch["rules"])}
    maps = maps.with_attrs(steps=[*steps, last], cadence=batch["size"])
    return node.replace(inputs=(skipping.replace(inputs=(maps,)),))


def _tune(node: Node) -> Node:
    node = node.replace(inputs=tuple(map(_tune, node.inputs)))
    if node.kind != "work":
        return node
    node = _keep_cadence(node)
    steps = [dict(step) for step in node.attrs["steps"]]
    for step, following in zip(steps, [*steps[1:], {}], strict=False):
        if "program" not in step:
            continue
        step["program"] = fusion.tuned(step["program"])
        if "rules" in following:
            step["program"] = fusion.pad_while_parsing(step["program"], following["rules"])
            step["stacked"] = all(rule["rule"] == "stack" for rule in following["rules"])
    return node.with_attrs(steps=steps)
