"""`TensorArray`: a list of tensors that loops and branches can carry."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import sequences, shapes, static
from feedline._ops.assertions import assert_equal
from feedline._ops.casts import cast
from feedline._program import context
from feedline._program.program import Operation
from feedline._trace.control.loops import while_loop
from feedline._values.convert import convert
from feedline._values.dispatch import apply, apply_when_run
from feedline._values.spec import TensorType, TypeSpec
from feedline._values.tensor import Eager, Tensor

_HANDLE = (dtypes.variant, TensorShape(()))


@dataclass(eq=False, repr=False)
class TensorArraySpec(TypeSpec):
    """`written` is what the items written so far have in common, or None before the first."""

    declared: TensorShape
    dtype: DType
    grows: bool
    infers: bool
    length: int | None
    written: TensorShape | None = None

    def having_written(self, shape: TensorShape | None) -> TensorArraySpec:
        spec = copy.copy(self)
        if shape is not None:
            before = shape if self.written is None else self.written
            spec.written = before.most_specific_compatible_shape(shape)
        return spec

    def most_specific_compatible_type(self, other: TypeSpec) -> TypeSpec:
        if not isinstance(other, TensorArraySpec) or other._fields()[1:3] != self._fields()[1:3]:
            raise ValueError(f"{self} and {other} differ in more than their shapes.")
        spec = self.having_written(other.written)
        spec.declared = self.declared.most_specific_compatible_shape(other.declared)
        spec.infers = self.infers and other.infers
        spec.length = self.length if self.length == other.length else None
        return spec

    def _relaxed(self) -> TypeSpec:
        return TensorArraySpec(
            self.declared, self.dtype, self.grows, self.infers, None, TensorShape(None)
        )

    def _fields(self) -> tuple[Any, ...]:
        # In a list, since a shape of unknown rank would equal None.
        written = [] if self.written is None else [self.written]
        return self.declared, self.dtype, self.grows, self.infers, self.length, written

    def _component_types(self) -> list[TensorType]:
        return [_HANDLE]

    def _from_components(self, components: Sequence[Any]) -> TensorArray:
        handle = components[0]
        array = TensorArray.__new__(TensorArray)
        array._spec = self
        array._handle = handle if isinstance(handle, Tensor) else Eager(handle, dtypes.variant)
        return array


class TensorArray:
    """A list of tensors of one dtype, which loops and branches can carry.

    The methods that write return the changed array, at a cost that hardly depends on its size. In a
    pipeline's function they leave the original as it was. An unwritten item reads as zeros.

    Args:
        dtype: The dtype of the items.
        size: The number of items at first.
        dynamic_size: Lets a write beyond the end make the array longer.
        clear_after_read: Has no effect: an item can always be read again.
        tensor_array_name: Has no effect.
        handle: Must be None.
        flow: Must be None.
        infer_shape: Requires all items to have one shape.
        element_shape: What is known of the shape of the items.
        colocate_with_first_write_call: Has no effect.

    Raises:
        ValueError: If `size` is missing or negative.

    Example:
        >>> tf.TensorArray(tf.int32, size=2).write(0, 5).write(1, 6).stack().numpy().tolist()
        [5, 6]
    """

    def __init__(
        self,
        dtype: Any,
        size: Any = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: None = None,
        flow: None = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        if handle is not None or flow is not None or size is None:
            raise ShapeError("A TensorArray needs a size, and takes neither a handle nor a flow.")
        dtype, count = dtypes.as_dtype(dtype), static.integers(size, "size", 0)
        if dtype is dtypes.variant:
            raise DTypeError("A TensorArray cannot hold variants.")
        length = None if dynamic_size else static.known_integer(count)
        if length is not None and length < 0:
            raise ShapeError(f"A TensorArray cannot have the size {length}.")
        self._spec = TensorArraySpec(
            TensorShape(element_shape), dtype, bool(dynamic_size), infer_shape, length
        )
        # As a constant it would be opaque, and the program could not be pickled.
        self._handle = apply_when_run(Operation("array_new"), [count], [_HANDLE])[0]

    @property
    def dtype(self) -> DType:
        """The type of the items' values."""
        return self._spec.dtype

    @property
    def dynamic_size(self) -> bool:
        """Whether a write beyond the end makes the array longer."""
        return self._spec.grows

    @property
    def element_shape(self) -> TensorShape:
        """What is known of the items' shape."""
        return self._spec.declared.merge_with(self._spec.written if self._spec.infers else None)

    def size(self, name: str | None = None) -> Tensor:
        """The number of items, as an int32."""
        if self._spec.length is not None:
            return convert(self._spec.length, dtypes.int32)
        return apply("array_size", [self._handle], dtypes.int32, (), can_fail=False)

    def write(self, index: Any, value: Any, name: str | None = None) -> TensorArray:
        """The array with `value` at `index`.

        Args:
            index: One integer.
            value: The item.

        Raises:
            ValueError: If its shape does not fit that of the other items.
        """
        item = convert(value, self.dtype)
        return self._become(self._written(static.integers(index, "index", 0), item, item.shape))

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> TensorArray:
        """The array with `value[i]` at each `indices[i]`.

        Args:
            indices: A vector of integers.
            value: A tensor with at least one axis.

        Raises:
            ValueError: If `value` is a scalar.
        """
        items = self._stack_of_items(value)
        return self._become(
            self._written(static.vector(indices, "indices"), items, items.shape[1:])
        )

    def unstack(self, value: Any, name: str | None = None) -> TensorArray:
        """An array of the slices of `value` along its first axis.

        Args:
            value: A tensor with at least one axis.

        Raises:
            ValueError: If `value` is a scalar.
        """
        items = self._stack_of_items(value)
        count = shapes.shape(items)[0]
        return self._become(self._emptied(count).scatter(sequences.range(count), items))

    def split(self, value: Any, lengths: Any, name: str | None = None) -> TensorArray:
        """An array of the pieces of `value` that have those `lengths` along its first axis.

        Args:
            value: A tensor with at least one axis.
            lengths: A vector that adds up to the length of `value`.

        Raises:
            ValueError: If `value` is a scalar.
        """
        whole = self._stack_of_items(value)
        sizes = cast(static.vector(lengths, "lengths"), dtypes.int32)
        count = shapes.size(sizes)
        pieces = self._emptied(count)
        pieces._spec.infers = False

        def step(index: Any, start: Any, array: TensorArray) -> Any:
            end = start + sizes[index]
            return index + 1, end, array.write(index, whole[start:end])

        start = (convert(0), convert(0), pieces)
        _, total, pieces = while_loop(lambda index, *_: index < count, step, start)
        assert_equal(total, shapes.shape(whole)[0], "The lengths must add up to the tensor's.")
        return self._become(pieces)

    def read(self, index: Any, name: str | None = None) -> Tensor:
        """The item at `index`.

        Args:
            index: One integer.

        Raises:
            errors.OpError: If an index is out of range.
        """
        return self._read([static.integers(index, "index", 0)], self.element_shape)

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        """The items at `indices`, stacked.

        Args:
            indices: A vector of integers.

        Raises:
            errors.OpError: If an index is out of range.
        """
        indices = static.vector(indices, "indices")
        return self._read([indices], TensorShape([indices.shape[0]]) + self.element_shape)

    def stack(self, name: str | None = None) -> Tensor:
        """All the items, stacked. If there are none, sizes that are not known are 0."""
        return self._read([], TensorShape([self._spec.length]) + self.element_shape)

    def concat(self, name: str | None = None) -> Tensor:
        """All the items, joined along their first axis."""
        return self._read([], TensorShape([None]) + self.element_shape[1:], concat=True)

    def identity(self) -> TensorArray:
        """An array with the same items."""
        return copy.copy(self)

    def close(self, name: str | None = None) -> None:
        """Does nothing: the items are freed with the array."""

    def mark_used(self) -> None:
        """Does nothing: dropping an array raises no warning here."""

    def _stack_of_items(self, value: Any) -> Tensor:
        items = convert(value, self.dtype)
        if items.shape.rank == 0:
            raise ShapeError("A scalar has no slices to put in a TensorArray.")
        return items

    def _emptied(self, size: Tensor) -> TensorArray:
        spec = self._spec
        return TensorArray(
            spec.dtype, size, spec.grows, infer_shape=spec.infers, element_shape=spec.declared
        )

    def _written(self, indices: Tensor, values: Tensor, item: TensorShape) -> TensorArray:
        if not self.element_shape.is_compatible_with(item):
            raise ShapeError(
                f"Cannot write the shape {item} among items of shape {self.element_shape}. "
                "If they may differ, give infer_shape=False."
            )
        if not item.is_subtype_of(self._spec.declared) and indices.shape.rank == 0:
            values = shapes.ensure_shape(values, self._spec.declared)
        operation = Operation("array_write", {"grows": self._spec.grows})
        handle = apply_when_run(operation, [self._handle, indices, values], [_HANDLE])
        return self._spec.having_written(item)._from_components(handle)

    def _become(self, changed: TensorArray) -> TensorArray:
        """Outside a pipeline's function the array itself changes, as in eager TensorFlow."""
        if not context.is_eager():
            return changed
        self._spec, self._handle = changed._spec, changed._handle
        return self

    def _read(self, indices: list[Tensor], shape: TensorShape, concat: bool = False) -> Tensor:
        item = self.element_shape
        blank = [size or 0 for size in item] if item else []
        return apply(
            "array_read",
            [self._handle, *indices],
            self.dtype,
            shape,
            dtype=self.dtype,
            blank=blank,
            blank_is_known=item.is_fully_defined(),
            concat=concat,
        )

    def _type_spec(self) -> TypeSpec:
        return self._spec

    def _components(self) -> list[Tensor]:
        return [self._handle]

    def __repr__(self) -> str:
        return f"<TensorArray: element_shape={self.element_shape}, dtype={self.dtype.name}>"
