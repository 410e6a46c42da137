"""Hands plans to the core."""

import itertools
import weakref
from typing import Any

from feedline import _core
from feedline._plan import planner
from feedline._plan.counters import EpochCounter
from feedline._plan.fields import Parameter
from feedline._plan.planner import PhysicalPlan, Target
from feedline._plan.stage import Handover, Stage
from feedline._program import lowering


class Lowering(lowering.Lowering):
    """Builds the core's objects for one iterator's plan, or for one eager operation.

    The core knows a counter by its place in `counters`. An eager operation has no such list, and
    its datasets behave as if they were made inside a function.

    Attributes:
        cursor_forms: Those of all stages that have a part in a saved position.
        stages: The stages that have meters, which are numbered from 1.
        callbacks: If it is a list, it collects the Python functions in the plan, and its owner must
            keep them alive. The core then refers to them weakly, as the garbage collector cannot
            see into it.
    """

    def __init__(
        self,
        counters: list[EpochCounter] | None = None,
        *,
        optimise: bool = True,
        most_tasks: int = 0,
    ) -> None:
        super().__init__()
        self._counters = counters
        self._optimise = optimise
        self._most_tasks = most_tasks
        self._skipper_numbers = itertools.count()
        self.cursor_forms: list[str] = []
        self.stages: list[Stage] = []
        self.callbacks: list[Any] | None = None

    def plan(self, physical: PhysicalPlan, **attrs: Any) -> _core.Plan:
        """`attrs` are for whoever starts it."""
        handover = Handover(
            self.attrs,
            nested=physical.target is Target.NESTED,
            counts_epochs=self._counters is not None,
            most_tasks=self._most_tasks,
            skipper_numbers=self._skipper_numbers,
        )
        sized_by = physical.logical.sized_by() if handover.nested else None
        return self._stage(physical.root, handover, **self.attrs({"sized_by": sized_by}), **attrs)

    def _stage(self, stage: Stage, handover: Handover, **attrs: Any) -> _core.Plan:
        attrs |= stage.lower(handover)
        if stage.saved_counters:
            attrs |= self.attrs({"counters": stage.saved_counters})
        if stage.has_cursor:
            self.cursor_forms.append(stage.cursor_form)
        inputs = [self._stage(each, handover) for each in stage.inputs]
        if stage.is_metered and not handover.nested:
            self.stages.append(stage)
            attrs["meter"] = len(self.stages)
        return _core.Plan(stage.core_name, attrs, inputs)

    def _leaf(self, value: Any) -> Any:
        if isinstance(value, Stage):
            return self.plan(planner.plan(value, Target.NESTED, optimise=self._optimise))
        if isinstance(value, Parameter):
            return _core.Parameter(value.index)
        if isinstance(value, EpochCounter):
            if self._counters is None:
                return None
            if value not in self._counters:
                self._counters.append(value)
            return self._counters.index(value)
        if callable(value) and self.callbacks is not None:
            self.callbacks.append(value)
            return weakref.proxy(value)
        return super()._leaf(value)


@lowering.lower.register
def _lower_plan(plan: Stage, outer: lowering.Lowering) -> _core.Plan:
    """For a plan among the attributes of an eager operation."""
    return Lowering().plan(planner.plan(plan, Target.NESTED))
