"""Datasets as values: those that are elements, and those that a user's function takes or returns.

This layer cannot import `Dataset`, so it knows one by its base class, `DatasetBase`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from feedline._base import dtypes, nest
from feedline._base.failures import DTypeError
from feedline._base.shape import TensorShape
from feedline._plan.node import UNKNOWN, Node, Parameter, new_counter, sized_by
from feedline._plan.numbering import numbered
from feedline._program import context
from feedline._program.program import Operation, substitute
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.graph import identity_of
from feedline._values.spec import TensorType, TypeSpec, spec_of
from feedline._values.tensor import Eager, Symbolic, Tensor


class DatasetBase:
    """What plans need to know of a `Dataset`."""

    # `Dataset` puts itself here.
    _public_class: ClassVar[type[DatasetBase]]

    def __init__(self, variant_tensor: Node) -> None:
        self._node = variant_tensor

    def _first_elements(self) -> Callable[[], list[Any] | None]:
        """Gives the components of one element after another, and advances no epoch."""
        raise NotImplementedError

    def _type_spec(self) -> TypeSpec:
        return DatasetSpec(self._node.spec)

    def _as_tensor(self) -> Tensor:
        return as_tensor(self._node)


def dataset_of(plan: Node) -> DatasetBase:
    """The `Dataset` that runs `plan`."""
    return DatasetBase._public_class(plan)


def nodes_of(datasets: list[Any], user: str) -> list[Node]:
    if not datasets:
        raise DTypeError(f"{user} needs at least one data set.")
    for each in datasets:
        if not isinstance(each, DatasetBase):
            raise DTypeError(f"{user} takes data sets, not {each!r}.")
    return [each._node for each in datasets]


def as_tensor(source: Node) -> Tensor:
    """A plan as a value in a program."""
    if source.kind == "from_value":
        value: Tensor = source.attrs["value"]
        return value
    plan, arguments = with_parameters(source)
    graph = context.current.graph
    if graph is None:
        return apply("bind_plan", arguments, dtypes.variant, (), plan=numbered(plan))
    # Recorded even without arguments, so that the plan stays open to the planner and to pickle.
    operation = Operation("bind_plan", {"plan": plan}, can_fail=False)
    return graph.record(operation, arguments, [(dtypes.variant, TensorShape(()))])[0]


def cardinality_of(source: Node) -> Tensor:
    if source.cardinality == UNKNOWN and sized_by(source) is not None:
        return apply("window_length", [as_tensor(source)], dtypes.int64, (), can_fail=False)
    return convert(source.cardinality, dtypes.int64)


def with_parameters(node: Node) -> tuple[Node, list[Symbolic]]:
    """The plan with a parameter for each symbolic tensor in it, and those tensors."""
    found: dict[object, tuple[Parameter, Symbolic]] = {}

    def parameter(leaf: Any) -> Any:
        if not isinstance(leaf, Symbolic):
            return leaf
        return found.setdefault(identity_of(leaf), (Parameter(len(found)), leaf))[0]

    def replaced(each: Node) -> Node:
        inputs = tuple(map(replaced, each.inputs))
        return each.replace(inputs=inputs, attrs=substitute(each.attrs, parameter))

    return replaced(node), [tensor for _, tensor in found.values()]


class DatasetSpec(TypeSpec):
    """Describes a data set that is itself part of an element. `dataset_shape` must be `()`."""

    def __init__(self, element_spec: Any, dataset_shape: Any = ()) -> None:
        if TensorShape(dataset_shape).rank != 0:
            raise ValueError("Tensors of data sets are not supported: dataset_shape must be ().")
        self._element_spec = element_spec

    @property
    def element_spec(self) -> Any:
        """The specs of the inner data set's elements."""
        return self._element_spec

    @property
    def value_type(self) -> type:
        """The class of the values described."""
        return DatasetBase._public_class

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether some element fits both this and the other spec, or the given data set's."""
        other = spec_of(spec_or_value)
        if not isinstance(other, DatasetSpec):
            return False
        pair = self._element_spec, other._element_spec
        try:
            nest.assert_same_structure(*pair)
        except (TypeError, ValueError):
            return False
        return all(a.is_compatible_with(b) for a, b in zip(*map(nest.flatten, pair), strict=True))

    def most_specific_compatible_type(self, other: TypeSpec) -> TypeSpec:
        """The spec that says only what both say of their elements."""
        if not isinstance(other, DatasetSpec):
            raise ValueError(f"{self} and {other} describe different kinds of value.")
        return DatasetSpec(structure.common_specs(self._element_spec, other._element_spec))

    def _relaxed(self) -> TypeSpec:
        return DatasetSpec(nest.map_structure(lambda spec: spec._relaxed(), self._element_spec))

    def _fields(self) -> tuple[Any, ...]:
        return (self._element_spec,)

    def _component_types(self) -> list[TensorType]:
        return [(dtypes.variant, TensorShape(()))]

    def _from_components(self, components: Sequence[Any]) -> DatasetBase:
        value = components[0]
        tensor = value if isinstance(value, Tensor) else Eager(value, dtypes.variant)
        attrs = {"value": tensor, "counter": new_counter()}
        return dataset_of(Node("from_value", [], attrs, self._element_spec))

    def _to_components(self, value: Any) -> list[Tensor]:
        if not isinstance(value, DatasetBase):
            raise DTypeError(f"Expected a data set, but got {value!r}.")
        try:
            if not value._node.barren:
                structure.common_specs(self._element_spec, value._node.spec)
        except (TypeError, ValueError) as error:
            raise DTypeError(f"The data sets' elements differ. {error}") from None
        return [value._as_tensor()]
