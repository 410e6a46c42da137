"""What it costs to restore a position in a plan."""

from __future__ import annotations

from collections.abc import Iterator

from feedline._dataset.resume.ranks import Shared
from feedline._plan import planner, skipping
from feedline._plan.node import Node
from feedline._plan.passes import inner_plans
from feedline._program.program import Program, find

# The stages that, asked to pass over elements, ask their inputs to do so.
_PASSING_ON = {"take", "skip", "shard", "repeat", "concatenate", "distribute", "global_shuffle"}
# Those that compute, besides "work".
_COMPUTING = {"generator", "scan"}


def describe(plan: Node) -> list[str]:
    """The lines for `explain`."""
    if Shared.of(plan) is not None:
        return ["resume: level 3, in constant time and on any number of ranks"]
    planned = planner.plan(skipping.prepare(plan, 0)[0])
    replayed = list(_replayed(planned))
    costly = next((node for node in replayed if _computes(node)), None)
    if costly is None:
        lines = ["resume: level 2, without parsing or decoding what went before"]
    else:
        lines = [f"resume: level 1, by replay, because {_title(costly)} needs every element"]
    if reason := _why_unbounded(planned, replayed):
        lines.append(f"    it goes through all earlier passes of repeat, because {reason}")
    return lines


def _passes_on(node: Node) -> bool:
    if node.kind == "work":
        return all(map(_is_skippable, node.attrs["steps"]))
    if node.kind == "shuffle":
        return bool(node.attrs["endless"])
    return node.kind in _PASSING_ON or bool(node.attrs.get("skip_order"))


def _is_skippable(step: dict[str, object]) -> bool:
    return step["step"] in ("fetch", "batch") or (
        step["step"] == "map" and getattr(step["program"], "pure", False)
    )


def _replayed(node: Node) -> Iterator[Node]:
    """The last stages that have to make the elements that they pass over."""
    if not _passes_on(node):
        yield node
        return
    # Which input each element came from is all that is replayed of a choice.
    for each in node.inputs[1:] if node.kind == "choose" else node.inputs:
        yield from _replayed(each)


def _computes(node: Node) -> bool:
    """Whether making this stage's elements takes more than choosing among references."""
    if node.kind in _COMPUTING:
        return True
    if node.kind != "work":
        return any(map(_computes, node.inputs[1:] if node.kind == "choose" else node.inputs))
    inner = [planner.plan(each, nested=True) for each in inner_plans(node)]
    if any(map(_computes, [*inner, *node.inputs])):
        return True
    # A function that only makes a data set of each file's name does nothing to the records.
    reads = any("paths" in each.attrs or inner_plans(each) for each in node.inputs[0].walk())
    calls = (call for program in find(node.attrs, Program) for call in program.calls)
    reads = reads or any(call.operation.name in ("unseal", "parse") for call in calls)
    only_opens = bool(inner) and not reads and _passes_on(node)
    return bool(node.attrs["steps"]) and not only_opens


def _why_unbounded(plan: Node, replayed: list[Node]) -> str | None:
    for stage in replayed:
        if any(map(_repeats, stage.walk())):
            return f"{_title(stage)} comes after it"
    outermost = _outermost_repeats(plan)
    if any(node.attrs.get("marks") is None for node in outermost):
        return "its source is also read by another input"
    return None


def _repeats(node: Node) -> bool:
    return node.kind == "repeat" and not skipping.passes_once(node)


def _outermost_repeats(node: Node) -> list[Node]:
    if _repeats(node):
        return [node]
    return [found for each in node.inputs for found in _outermost_repeats(each)]


def _title(node: Node) -> str:
    if node.kind != "work":
        return node.kind
    step = next(each for each in node.attrs["steps"] if not _is_skippable(each))
    return f"{step['step']}({', '.join(step.get('names', ()))})"
