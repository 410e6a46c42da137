"""What `iter(dataset)` yields: arrays and bytes that also answer like tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

from feedline._base import namespace
from feedline._base.shape import TensorShape
from feedline._values.tensor import CPU, Tensor


class Shape(tuple[int, ...]):
    """An array's shape, with the methods that programs use on a tensor's."""

    @property
    def rank(self) -> int:
        return len(self)

    def as_list(self) -> list[int]:
        return list(self)

    def __eq__(self, other: object) -> bool:
        return tuple(self) == (tuple(other) if isinstance(other, list) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__


def _encoded(value: Any) -> Any:
    """A string tensor equals the text that it encodes."""
    return value.encode("utf-8", "surrogateescape") if isinstance(value, str) else value


_array_shape: Any = vars(np.ndarray)["shape"]


class Array(np.ndarray[Any, Any]):
    """A numpy array with `numpy()`."""

    shape: Any = property(lambda self: Shape(_array_shape.__get__(self)), _array_shape.__set__)

    def numpy(self) -> Any:
        """A plain copy, as a tensor gives, or a numpy scalar. `numpy.asarray` makes no copy."""
        plain = self.view(np.ndarray)
        return plain.copy() if plain.ndim else plain[()]

    @property
    def device(self) -> Any:
        """TensorFlow's name for the CPU under `as_tensorflow`, and otherwise numpy's."""
        return CPU if namespace.placeholders else "cpu"

    def get_shape(self) -> TensorShape:
        return TensorShape(self.shape)

    def __getitem__(self, key: Any) -> Any:
        # As with a tensor, an item still has `numpy()`.
        item = super().__getitem__(key)
        if isinstance(item, bytes):
            return Bytes(item)
        return np.asarray(item).view(Array) if isinstance(item, np.generic) else item

    def __eq__(self, other: object) -> Any:
        return super().__eq__(_encoded(other))

    def __ne__(self, other: object) -> Any:
        return super().__ne__(_encoded(other))

    # Items and reductions have no axes, and must serve where numpy's scalars do.
    def __hash__(self) -> int:  # type: ignore[override]
        return hash(self.numpy())

    def __round__(self, ndigits: int | None = None) -> Any:
        return round(self.numpy(), ndigits)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array.view(Array)

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))

    def __str__(self) -> str:
        return str(self.view(np.ndarray))


class Bytes(np.bytes_):  # type: ignore[misc]
    """`bytes` with `numpy()`."""

    # numpy takes any other subclass of bytes for an int8, so that b"12" would become 12.
    __slots__ = ()

    # numpy's own forms of these drop zero bytes at the end.
    def __repr__(self) -> str:
        return repr(bytes(self))

    __str__ = __repr__

    def __eq__(self, other: object) -> Any:
        return bytes(self) == _encoded(other)

    def __ne__(self, other: object) -> Any:
        return bytes(self) != _encoded(other)

    __hash__ = bytes.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return Bytes, (bytes(self),)

    # numpy 1's copies are of its own class, without the zero bytes at the end.
    def __copy__(self) -> Bytes:
        return self

    def __deepcopy__(self, memo: object) -> Bytes:
        return self

    def numpy(self) -> bytes:
        """The same as plain `bytes`."""
        return bytes(self)


Tensor.register(Array)
Tensor.register(Bytes)
