"""A value that may be absent."""

from __future__ import annotations

from typing import Any

from feedline._base import errors
from feedline._base.namespace import plain_repr
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.tensor import Tensor


class Optional:
    """An element or nothing, as `Iterator.get_next_as_optional` returns it.

    Example:
        >>> iterator = iter(tf.data.Dataset.range(1))
        >>> int(iterator.get_next_as_optional().get_value())
        0
        >>> bool(iterator.get_next_as_optional().has_value())
        False
    """

    __repr__ = plain_repr

    def __init__(self, element_spec: Any, values: list[Any]) -> None:
        self._spec = element_spec
        self._values = values

    @staticmethod
    def from_value(value: Any) -> Optional:
        """Makes an `Optional` that holds an element.

        Args:
            value: A tensor, or a nest of tensors.
        """
        element = structure.as_element(value)
        return Optional(structure.specs_of(element), [element])

    @staticmethod
    def empty(element_spec: Any) -> Optional:
        """Makes an `Optional` that holds nothing.

        Args:
            element_spec: The specs of the element that it would hold.
        """
        return Optional(element_spec, [])

    @property
    def element_spec(self) -> Any:
        """The specs of the element that it would hold."""
        return self._spec

    def has_value(self, name: str | None = None) -> Tensor:
        """Returns whether it holds an element, as a boolean scalar.

        Args:
            name: A label, which has no effect.
        """
        return convert(bool(self._values))

    def get_value(self, name: str | None = None) -> Any:
        """Returns the element.

        Args:
            name: A label, which has no effect.

        Raises:
            InvalidArgumentError: It holds none.
        """
        if not self._values:
            raise errors.InvalidArgumentError("The optional has no value. Ask has_value() first.")
        return self._values[0]
