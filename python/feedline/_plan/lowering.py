"""Hands plans to the core."""

from __future__ import annotations

import weakref
from typing import Any

from feedline import _core
from feedline._plan import planner
from feedline._plan.node import Counter, Node, Parameter, sized_by
from feedline._plan.passes import counts_apart
from feedline._program import lowering


class Lowering(lowering.Lowering):
    """Builds the core's objects for one iterator's plan, or for one eager operation.

    `counters` collects the plan's counters, in the order of the numbers that they are given. An
    eager operation has no such list, and its data sets behave as if made inside a function.
    `stages` collects the stages that have meters, which are numbered from 1.
    `callbacks`, if it is a list, collects the Python functions in the plan, and its owner must keep
    them alive. The core then refers to them weakly, as the garbage collector cannot see into it.
    `most_tasks` limits how many tasks each stage runs at once; 0 is no limit.
    """

    def __init__(
        self, counters: list[Counter] | None = None, *, optimise: bool = True, most_tasks: int = 0
    ) -> None:
        self._counters = counters
        self._optimise = optimise
        self._most_tasks = most_tasks
        self.stages: list[Node] = []
        self._skip_rules: list[_core.SkipRule] = []
        self.callbacks: list[Any] | None = None

    def plan(self, node: Node, *, nested: bool = False) -> _core.Plan:
        planned = planner.plan(node, optimise=self._optimise, nested=nested)
        return self._stage(
            planned.with_attrs(sized_by=sized_by(node)) if nested else planned, nested
        )

    def _stage(self, node: Node, nested: bool) -> _core.Plan:
        attrs = self.attrs(node.attrs)
        if self._counters is None and node.attrs.get("counter") is not None:
            attrs["keyed"] = attrs.get("reshuffle")
        if self._counters is None and counts_apart(node):
            attrs["same_key"] = True
        if node.kind in ("ignore_errors", "require_good"):
            attrs = {"rule": _core.SkipRule({**attrs, "nested": nested})}
        if node.kind == "ignore_errors":
            self._skip_rules.append(attrs["rule"])
            self._skip_rules[0].is_alone = len(self._skip_rules) == 1
        if node.kind in ("shuffle", "cache"):
            attrs["length"] = node.cardinality
        if node.kind == "work" and self._most_tasks:
            attrs["parallelism"] = min(attrs["parallelism"] or self._most_tasks, self._most_tasks)
        inputs = [self._stage(each, nested) for each in node.inputs]
        if not nested and node.kind != "number":
            self.stages.append(node)
            attrs["meter"] = len(self.stages)
        return _core.Plan(node.kind, attrs, inputs)

    def _leaf(self, value: Any) -> Any:
        if isinstance(value, Node):
            return self.plan(value, nested=True)
        if isinstance(value, Parameter):
            return _core.Parameter(value.index)
        if isinstance(value, Counter) and self._counters is not None:
            if value not in self._counters:
                self._counters.append(value)
            return self._counters.index(value)
        if callable(value) and self.callbacks is not None:
            self.callbacks.append(value)
            return weakref.proxy(value)
        return None if isinstance(value, Counter) else super()._leaf(value)


@lowering.lower.register
def _lower_plan(node: Node, outer: lowering.Lowering) -> _core.Plan:
    """For a plan among the attributes of an eager operation."""
    return Lowering().plan(node, nested=True)
