"""The spec of an iterator."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

from feedline._base.failures import DTypeError
from feedline._dataset.iterator import Iterator
from feedline._plan.stages.nested import DatasetSpec
from feedline._values.spec import TypeSpec


class IteratorSpec(TypeSpec):
    """Describes an iterator in the `input_signature` of a `function`. No element can hold one.

    Args:
        element_spec: The specs of its elements.
    """

    def __init__(self, element_spec: Any) -> None:
        self._element_spec = element_spec

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Returns whether some element fits both this spec and another.

        Args:
            spec_or_value: The other spec, or an iterator.
        """
        if not isinstance(spec_or_value, (IteratorSpec, Iterator)):
            return False
        is_spec = isinstance(spec_or_value, IteratorSpec)
        other = getattr(spec_or_value, "_element_spec" if is_spec else "element_spec")
        return DatasetSpec(self._element_spec).is_compatible_with(DatasetSpec(other))

    def _fields(self) -> tuple[Any, ...]:
        return (self._element_spec,)

    def _component_types(self) -> NoReturn:
        raise DTypeError("An element cannot hold an iterator. Use its dataset.")

    def _from_components(self, components: Sequence[Any]) -> NoReturn:
        self._component_types()
