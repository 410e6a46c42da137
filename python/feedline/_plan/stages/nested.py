"""Datasets as values: those that are elements, and those that a user's function takes or returns.

This layer cannot import `Dataset`, so it knows one by its base class, `DatasetBase`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from feedline._base import dtypes, nest
from feedline._base.failures import DTypeError
from feedline._base.shape import TensorShape
from feedline._plan.fields import setting
from feedline._plan.stage import Ordering, Source, Stage
from feedline._values import structure
from feedline._values.spec import TensorType, TypeSpec, spec_of
from feedline._values.tensor import Eager, Tensor


class FromValue(Source):
    """Reads the dataset that `value` holds. With `same_keys`, its elements keep their keys."""

    value: Any
    same_keys: bool = setting(default=False, shown=False)

    name = "from_value"
    has_cursor = False

    def sized_by(self) -> Any:
        return self.value


class Inlined(Ordering):
    """Stands where a `FromValue` stood, after the plan of the dataset that it read."""

    name = "inlined"
    has_cursor = False
    keeps_length = True


class DatasetBase:
    """What plans need to know of a `Dataset`."""

    # `Dataset` puts itself here.
    _public_class: ClassVar[type[DatasetBase]]

    def __init__(self, variant_tensor: Stage) -> None:
        self._node = variant_tensor

    def _first_elements(self) -> Callable[[], list[Any] | None]:
        """Gives the components of one element after another, and advances no epoch."""
        raise NotImplementedError

    def _type_spec(self) -> TypeSpec:
        return DatasetSpec(self._node.spec)

    def _as_tensor(self) -> Tensor:
        """This dataset as a value in a program."""
        raise NotImplementedError


def dataset_of(plan: Stage) -> DatasetBase:
    """The `Dataset` that runs `plan`."""
    return DatasetBase._public_class(plan)


def plans_of(datasets: list[Any], user: str) -> list[Stage]:
    if not datasets:
        raise DTypeError(f"{user} needs at least one dataset.")
    for each in datasets:
        if not isinstance(each, DatasetBase):
            raise DTypeError(f"{user} takes datasets, not {each!r}.")
    return [each._node for each in datasets]


class DatasetSpec(TypeSpec):
    """Describes a dataset that is itself part of an element, as each window of `window` is.

    Args:
        element_spec: The specs of the inner dataset's elements.
        dataset_shape: It must be `()`, since a tensor cannot hold several datasets.

    Raises:
        ValueError: `dataset_shape` is another shape.

    Example:
        >>> windows = tf.data.Dataset.range(4).window(2)
        >>> windows.element_spec == tf.data.DatasetSpec(tf.TensorSpec([], tf.int64))
        True
    """

    def __init__(self, element_spec: Any, dataset_shape: Any = ()) -> None:
        if TensorShape(dataset_shape).rank != 0:
            raise ValueError("Tensors of datasets are not supported: dataset_shape must be ().")
        self._element_spec = element_spec

    @property
    def element_spec(self) -> Any:
        """The specs of the inner dataset's elements."""
        return self._element_spec

    @property
    def value_type(self) -> type:
        """The class of the values described."""
        return DatasetBase._public_class

    @staticmethod
    def from_value(value: DatasetBase) -> TypeSpec:
        """Returns the spec that describes a dataset.

        Args:
            value: The dataset.
        """
        return spec_of(value)

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Returns whether some element fits both this spec and another.

        Args:
            spec_or_value: The other spec, or a dataset.
        """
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
        """Returns the spec that says only what this one and another both say.

        Args:
            other: The other `DatasetSpec`.

        Raises:
            ValueError: No spec fits both.
        """
        if not isinstance(other, DatasetSpec):
            raise ValueError(f"{self} and {other} describe different kinds of value.")
        return DatasetSpec(structure.mixed_specs(self._element_spec, other._element_spec))

    def _relaxed(self) -> TypeSpec:
        return DatasetSpec(nest.map_structure(lambda spec: spec._relaxed(), self._element_spec))

    def _fields(self) -> tuple[Any, ...]:
        return (self._element_spec,)

    def _component_types(self) -> list[TensorType]:
        return [(dtypes.variant, TensorShape(()))]

    def _from_components(self, components: Sequence[Any]) -> DatasetBase:
        value = components[0]
        tensor = value if isinstance(value, Tensor) else Eager(value, dtypes.variant)
        return dataset_of(FromValue(value=tensor, spec=self._element_spec))

    def _to_components(self, value: Any) -> list[Tensor]:
        if not isinstance(value, DatasetBase):
            raise DTypeError(f"Expected a dataset, but got {value!r}.")
        try:
            if not value._node.only_fails:
                structure.mixed_specs(self._element_spec, value._node.spec)
        except (TypeError, ValueError) as error:
            raise DTypeError(f"The datasets' elements differ. {error}") from None
        return [value._as_tensor()]
