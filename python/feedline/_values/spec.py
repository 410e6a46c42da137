"""Specs: what is known of a value before the pipeline runs.

To the core, every value is a few dense tensors, its components. A spec says which, how they are
batched, and how the value is put together again.
"""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.shape import TensorShape
from feedline._values.convert import convert
from feedline._values.tensor import TENSORS, Tensor

TensorType = tuple[DType, TensorShape]
# How the core makes one component of a batch: see cpp/pipeline/batcher.h.
BatchRule = dict[str, Any]


class Composite:
    """The base of sparse and ragged tensors, which are made of dense ones."""

    _parts: Sequence[Any]  # tensors, or delivered arrays
    _values_at = 0  # the place of the values among the parts
    _shape: TensorShape
    _of: Callable[[Sequence[Any], TensorShape], Self]

    @property
    def dtype(self) -> DType:
        """The type of the values."""
        return dtypes.as_dtype(self._parts[self._values_at].dtype)

    @property
    def shape(self) -> TensorShape:
        """The shape, with None for ragged axes and for sizes that are not yet known."""
        return self._shape

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self._shape

    def set_shape(self, shape: Any) -> None:
        """Declares what the shape is.

        Args:
            shape: The sizes, with None for those that vary.

        Raises:
            ValueError: If the shape is known to be another.
        """
        self._shape = self._shape.merge_with(shape)

    def _components(self) -> list[Tensor]:
        return [convert(part) for part in self._parts]

    def _with_components(self, components: list[Any]) -> Self:
        return self._of(components, self._shape)


class TypeSpec(ABC):
    """The base of `TensorSpec` and the specs of sparse tensors, ragged tensors and datasets."""

    @abstractmethod
    def _fields(self) -> tuple[Any, ...]:
        """The arguments that would make an equal spec."""

    @abstractmethod
    def _component_types(self) -> list[TensorType]: ...

    @abstractmethod
    def _from_components(self, components: Sequence[Any]) -> Any:
        """The value, from tensors or from delivered arrays."""

    def _to_components(self, value: Any) -> list[Tensor]:
        return list(value._components())

    def _to_numpy(self, arrays: Sequence[Any]) -> Any:
        """The value as `as_numpy_iterator` gives it, from plain arrays."""
        return self._from_components(arrays)

    def _relaxed(self) -> TypeSpec:
        """This spec without the sizes, which one value cannot show to be those of all."""
        return self

    def _batched(self, size: int | None) -> TypeSpec:
        raise TypeError(f"Elements with a {type(self).__name__} cannot be batched.")

    def _batch_rules(self, first: int) -> list[BatchRule]:
        """A rule for each component of the batch. This value's own start at column `first`."""
        return []

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether some value fits both this and the other spec, or the given value fits this.

        Args:
            spec_or_value: A spec, or a value.
        """
        other = spec_of(spec_or_value)
        return type(other) is type(self) and all(
            mine.is_compatible_with(theirs) if isinstance(mine, TensorShape) else mine == theirs
            for mine, theirs in zip(self._fields(), other._fields(), strict=True)
        )

    def most_specific_compatible_type(self, other: TypeSpec) -> TypeSpec:
        """The spec that says only what both specs say.

        Args:
            other: A spec of the same kind.

        Raises:
            ValueError: If they differ in more than their shapes.
        """
        if type(other) is not type(self):
            raise ValueError(f"{self} and {other} describe different kinds of value.")
        fields = []
        for mine, theirs in zip(self._fields(), other._fields(), strict=True):
            if isinstance(mine, TensorShape):
                mine = mine.most_specific_compatible_shape(theirs)
            elif mine != theirs:
                raise ValueError(f"{self} and {other} differ in more than their shapes.")
            fields.append(mine)
        return type(self)(*fields)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash((type(self), repr(self._fields())))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._fields()))})"


class ShapedSpec(TypeSpec):
    """The base of the specs that have a shape and a dtype."""

    def __init__(self, shape: Any = None, dtype: Any = dtypes.float32) -> None:
        self._shape = TensorShape(shape)
        self._dtype = dtypes.as_dtype(dtype)

    @property
    def shape(self) -> TensorShape:
        """The shape, with None for what varies."""
        return self._shape

    @property
    def dtype(self) -> DType:
        """The type of the items."""
        return self._dtype

    def _fields(self) -> tuple[Any, ...]:
        return self._shape, self._dtype

    def _relaxed(self) -> TypeSpec:
        spec = copy.copy(self)
        spec._shape = TensorShape([None] * len(self._shape)) if self._shape else self._shape
        return spec

    @classmethod
    def from_value(cls, value: Any) -> TypeSpec:
        """The spec of `value`.

        Args:
            value: A dense, sparse or ragged tensor.
        """
        return spec_of(value)


class TensorSpec(ShapedSpec):
    """The shape and dtype of a dense tensor.

    Args:
        shape: The sizes, with None for those that vary. None alone leaves the rank open too.
        dtype: The dtype of the items.

    Example:
        >>> tf.TensorSpec([None, 3], tf.float32).is_compatible_with(tf.zeros([5, 3]))
        True
    """

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        super().__init__(shape, dtype)
        self._name = name

    @property
    def name(self) -> str | None:
        """The label given when this was made."""
        return self._name

    @property
    def value_type(self) -> type:
        """The class of the values described."""
        return Tensor

    @classmethod
    def from_tensor(cls, tensor: Any, name: str | None = None) -> TensorSpec:
        """The spec of `tensor`.

        Args:
            tensor: A tensor, or a value that converts to one.
        """
        converted = convert(tensor)
        return cls(converted.shape, converted.dtype, name)

    @classmethod
    def from_spec(cls, spec: ShapedSpec, name: str | None = None) -> TensorSpec:
        """A spec with the shape and dtype of `spec`.

        Args:
            spec: Any spec that has a shape and a dtype.
        """
        return cls(spec.shape, spec.dtype, name or getattr(spec, "name", None))

    def is_compatible_with(self, spec_or_tensor: Any) -> bool:
        """Whether some tensor fits both specs, or the given tensor fits this one.

        Args:
            spec_or_tensor: A spec, or a tensor.
        """
        return super().is_compatible_with(spec_or_tensor)

    def _component_types(self) -> list[TensorType]:
        return [(self._dtype, self._shape)]

    def _from_components(self, components: Sequence[Any]) -> Any:
        return components[0]

    def _to_components(self, value: Any) -> list[Tensor]:
        return [convert(value, self._dtype)]

    def _batched(self, size: int | None) -> TypeSpec:
        return TensorSpec(TensorShape([size]).concatenate(self._shape), self._dtype)

    def _batch_rules(self, first: int) -> list[BatchRule]:
        return [{"rule": "stack", "column": first}]

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self._shape}, dtype={self._dtype!r}, name={self._name!r})"


class NoneSpec(TypeSpec):
    """Stands for a `None` in an element."""

    def _fields(self) -> tuple[Any, ...]:
        return ()

    def _component_types(self) -> list[TensorType]:
        return []

    def _from_components(self, components: Sequence[Any]) -> None:
        return None

    def _to_components(self, value: Any) -> list[Tensor]:
        return []

    def _batched(self, size: int | None) -> TypeSpec:
        return self


def type_spec_from_value(value: Any) -> TypeSpec:
    """The spec that describes `value`.

    Args:
        value: A dense, sparse or ragged tensor, a dataset, or what converts to a tensor.

    Example:
        >>> tf.type_spec_from_value([1, 2])
        TensorSpec(shape=(2,), dtype=tf.int32, name=None)
    """
    spec = spec_of(value)
    # A row of a ragged tensor is itself dense.
    return TensorSpec.from_tensor(value) if isinstance(value, TENSORS) else spec


def spec_of(value: Any) -> TypeSpec:
    """The spec of one value. Composite values give theirs through `_type_spec()`."""
    if isinstance(value, TypeSpec):
        return value
    if value is None:
        return NoneSpec()
    if hasattr(type(value), "_type_spec"):
        spec: TypeSpec = value._type_spec()
        return spec
    tensor = convert(value)
    return tensor._element_spec or TensorSpec(tensor.shape, tensor.dtype)
