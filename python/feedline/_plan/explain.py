"""The plan that runs, as text."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from feedline._base.urls import shown
from feedline._plan import planner
from feedline._plan.bad_elements import GUARDS
from feedline._plan.node import Node, Parameter
from feedline._plan.numbering import numbered
from feedline._program.program import Operation, Program, find
from feedline._values.tensor import Eager

# Settings that say nothing to a user.
_HIDDEN = set(
    "counter seeds seeded keyed restart_at_end on_empty in_turn store description widths".split()
) | {"source_counter", "costly", "access", "blanks", "same_keys", "subject", "advice"}
_HIDDEN |= {"in_line", "same_key", "fewest_bad", "pairs_data"}


def explain(node: Node) -> str:
    return "\n".join(_stage_lines(planner.plan(numbered(node))))


def stage_title(node: Node) -> str:
    """A few words for a stage of the plan that runs."""
    if node.kind != "work":
        return node.kind
    return " + ".join(map(_step_title, node.attrs["steps"])) or "prefetch"


def _step_title(step: dict[str, Any]) -> str:
    if step["step"] != "batch":
        return f"{step['step']}({', '.join(step['names'])})"
    padded = any(rule["rule"] == "pad" for rule in step["rules"])
    return f"{'padded_batch' if padded else 'batch'}({_setting(step['size'])})"


def _indented(lines: Iterator[str]) -> Iterator[str]:
    return (f"    {line}" for line in lines)


def _stage_lines(node: Node) -> Iterator[str]:
    if len(node.inputs) == 1:
        yield from _stage_lines(node.inputs[0])
    for index, each in enumerate(node.inputs if len(node.inputs) > 1 else ()):
        yield f"input {index} of {node.kind}:"
        yield from _indented(_stage_lines(each))
    if node.kind in ("number", *GUARDS):
        return
    if node.kind != "work":
        listed = [(name, value) for name, value in node.attrs.items() if name not in _HIDDEN]
        settings = [f"{name}={_setting(value)}" for name, value in listed if _is_plain(value)]
        yield f"{node.kind}({', '.join(settings)})"
        for program in find(node.attrs.get("program"), Program):
            yield from _indented(_program_lines(program))
        return
    steps = node.attrs["steps"]
    if not steps:
        yield "prefetch"
        return
    title = "in parallel" if node.attrs["ahead"] else "in order"
    yield f"{title}, fused into one task:" if len(steps) > 1 else f"{title}:"
    for step in steps:
        if "program" not in step:
            yield f"    {_step_title(step)}"
            continue
        fused = " fused" if len(step["names"]) > 1 else ""
        yield f"    {_step_title(step)}{fused}"
        yield from _indented(_indented(_program_lines(step["program"])))


def _program_lines(program: Program) -> Iterator[str]:
    """Operations on one line, and then the branches and data sets within them."""
    if program.calls:
        yield ", ".join(_describe(call.operation) for call in program.calls)
    for call in program.calls:
        for inner in find(call.operation.attrs, (Program, Node)):
            if isinstance(inner, Node):
                yield from _indented(_stage_lines(planner.plan(inner, nested=True)))
            else:
                yield from _indented(_program_lines(inner))


def _describe(operation: Operation) -> str:
    if operation.name == "parse":
        features = operation.attrs["features"]
        unused = sum(not feature["wanted"] for feature in features)
        notes = [f"{len(features)} feature(s)"]
        notes += [f"{unused} only checked"] if unused else []
        notes += ["verifying checksums"] if operation.attrs.get("sealed") else []
        return f"parse[{', '.join(notes)}]"
    if operation.name in ("unary", "binary"):
        return str(operation.attrs["operation"])
    names = {
        "unseal": "verify checksums",
        "bind_plan": "make a data set:",
        "python": "runs in Python, for each element",
    }
    return str(operation.attrs.get("label") or names.get(operation.name, operation.name))


def _is_plain(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(map(_is_plain, value))
    return isinstance(value, (int, float, Eager, Parameter)) or (
        isinstance(value, str) and value != ""
    )


def _setting(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_setting, value))}]"
    if isinstance(value, Parameter):
        return "<from the element>"
    if not isinstance(value, Eager):
        return repr(value)
    if value.shape.num_elements() != 1 or not hasattr(value._array, "item"):
        return f"<{value.dtype.name} {value.shape.as_list()}>"
    item = value._array.item()
    return repr(shown(os.fsdecode(item)) if isinstance(item, bytes) else item)
