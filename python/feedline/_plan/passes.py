"""The old names of some methods of `Stage`."""

from feedline._plan.stage import Stage

counters_of = Stage.counters
inner_plans = Stage.inner_plans
operations_of = Stage.operations
