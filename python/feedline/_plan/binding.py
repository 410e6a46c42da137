"""Makes a plan, its length or its only element a value in a program."""

from typing import Any

from feedline._base import dtypes
from feedline._base.shape import TensorShape
from feedline._plan.fields import Parameter
from feedline._plan.rewrites.numbering import number_calls
from feedline._plan.stage import UNKNOWN, Seeded, Stage
from feedline._plan.stages import Cache, FromValue
from feedline._program import context
from feedline._program.program import Operation
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.dispatch import apply, apply_all
from feedline._values.graph import Graph, identity_of
from feedline._values.tensor import Symbolic, Tensor


def as_tensor(source: Stage) -> Tensor:
    """A plan as a value in a program."""
    if isinstance(source, FromValue):
        value: Tensor = source.value
        return value
    plan, arguments = with_parameters(source)
    graph: Graph | None = context.current.graph
    if graph is None:
        return apply("bind_plan", arguments, dtypes.variant, (), plan=number_calls(plan))
    # Recorded even without arguments, so that the plan stays open to the planner and to pickle.
    operation = Operation("bind_plan", {"plan": plan}, can_fail=False)
    return graph.record(operation, arguments, [(dtypes.variant, TensorShape(()))])[0]


def cardinality_of(source: Stage) -> Tensor:
    if source.cardinality == UNKNOWN and source.sized_by() is not None:
        return apply("window_length", [as_tensor(source)], dtypes.int64, (), can_fail=False)
    return convert(source.cardinality, dtypes.int64)


def with_parameters(stage: Stage) -> tuple[Stage, list[Symbolic]]:
    """The plan with a parameter for each symbolic tensor in it, and those tensors."""
    found: dict[object, tuple[Parameter, Symbolic]] = {}

    def parameter(leaf: Any) -> Any:
        if not isinstance(leaf, Symbolic):
            return leaf
        return found.setdefault(identity_of(leaf), (Parameter(len(found)), leaf))[0]

    plan = stage.transform(lambda each: each.map_settings(parameter))
    return plan, [tensor for _, tensor in found.values()]


def single_element(source: Stage) -> Any:
    kind = "single_element_in_turn" if source.has_effects() else "single_element"
    dataset = as_tensor(source.transform(_without_counter))
    parts = apply_all(Operation(kind), [dataset], structure.component_types(source.spec))
    return structure.from_components(source.spec, parts)


def _without_counter(stage: Stage) -> Stage:
    """Elements are reduced in any order, so their keys vary a shuffle, as epochs otherwise do."""
    if stage.counter is None:
        return stage
    if isinstance(stage, Seeded):
        stage = stage.replace(keyed=stage.reshuffle)
    elif isinstance(stage, Cache):
        stage = stage.replace(filled=None)
    return stage.replace(counter=None)
