"""Element types, and their correspondence with numpy's."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

_BY_CODE: dict[int, DType] = {}


class DType:
    """The type of a tensor's elements, such as `float32` or `string`.

    There is one instance per type. It equals everything that `as_dtype` turns into it, so
    `float32 == "float32"` and `float32 == np.float32`.

    Args:
        type_enum: The number of a type, as `as_datatype_enum` gives it.

    Raises:
        TypeError: No type has that number.

    Example:
        >>> fl.uint8.max, fl.uint8.size, fl.uint8 == np.uint8
        (255, 1, True)
    """

    _code: int  # the number that TensorFlow's serialised tensors use
    _name: str
    _kind: str  # numpy's letter for the family
    _size: int

    def __new__(cls, type_enum: int) -> DType:
        try:
            return _BY_CODE[type_enum]
        except KeyError:
            raise TypeError(f"No dtype has the number {type_enum!r}.") from None

    @cached_property
    def _numpy(self) -> np.dtype[Any]:
        if self is string:
            return np.dtype(object)
        if self is bfloat16:
            _ml_dtypes()  # importing it teaches numpy the name
        if self is variant:
            raise TypeError("variant has no numpy dtype.")
        return np.dtype(self._name)

    @property
    def name(self) -> str:
        """The type's name, such as "float32"."""
        return self._name

    @property
    def size(self) -> int:
        """Bytes per element, or 0 where that varies."""
        return self._size

    @property
    def as_datatype_enum(self) -> int:
        """The number that stands for this type in a serialised tensor."""
        return self._code

    @property
    def as_numpy_dtype(self) -> type[Any]:
        """The numpy scalar type, or `object` for strings."""
        return object if self is string else self._numpy.type

    @property
    def base_dtype(self) -> DType:
        """This type itself: there are no reference types."""
        return self

    @property
    def real_dtype(self) -> DType:
        """The type of a complex number's parts. Other types give themselves."""
        return {complex64: float32, complex128: float64}.get(self, self)

    @property
    def is_bool(self) -> bool:
        """Whether this is `bool`."""
        return self._kind == "b"

    @property
    def is_integer(self) -> bool:
        """Whether this is a signed or unsigned integer type."""
        return self._kind in "iu"

    @property
    def is_unsigned(self) -> bool:
        """Whether this is an unsigned integer type."""
        return self._kind == "u"

    @property
    def is_floating(self) -> bool:
        """Whether this is a real floating-point type."""
        return self._kind == "f"

    @property
    def is_complex(self) -> bool:
        """Whether this is a complex type."""
        return self._kind == "c"

    @property
    def is_numeric(self) -> bool:
        """Whether this is an integer, floating-point or complex type."""
        return self._kind in "iufc"

    @property
    def is_quantized(self) -> bool:
        """Always false: there are no quantised types."""
        return False

    @property
    def is_numpy_compatible(self) -> bool:
        """Whether a numpy array can hold values of this type."""
        return self is not variant

    @property
    def min(self) -> Any:
        """The lowest finite value of an integer or floating-point type."""
        return self._machine_limits().min

    @property
    def max(self) -> Any:
        """The highest finite value of an integer or floating-point type."""
        return self._machine_limits().max

    @property
    def limits(self) -> tuple[Any, Any]:
        """The intensities of black and white in an image of this type."""
        if self.is_integer:
            return 0, self.max
        if self.is_bool:
            return 0, True
        if self in (float32, float64):
            return 0, 1
        raise ValueError(f"{self._name} has no range of intensities.")

    def _machine_limits(self) -> Any:
        if self.is_integer:
            return np.iinfo(self._numpy)
        if self is bfloat16:
            return _ml_dtypes().finfo(self._numpy)
        if self.is_floating:
            return np.finfo(self._numpy)
        raise TypeError(f"{self._name} has no lowest or highest value.")

    def is_compatible_with(self, other: object) -> bool:
        """Tells whether `other` names this type.

        Args:
            other: Anything that `as_dtype` accepts.

        Raises:
            TypeError: `other` names no type.
        """
        return as_dtype(other) is self

    def __eq__(self, other: object) -> bool:
        if type(other) is DType:
            return other is self
        try:
            return as_dtype(other) is self
        except TypeError:
            return False

    def __hash__(self) -> int:
        return self._code

    def __reduce__(self) -> tuple[Any, ...]:
        return DType, (self._code,)

    def __str__(self) -> str:
        return f"<dtype: {self._name!r}>"

    def __repr__(self) -> str:
        return f"tf.{self._name}"


def _ml_dtypes() -> Any:
    try:
        import ml_dtypes
    except ImportError as error:
        raise ImportError("bfloat16 needs the ml_dtypes package: pip install ml_dtypes") from error
    return ml_dtypes


def _define(name: str, code: int, kind: str, size: int) -> DType:
    dtype = _BY_CODE[code] = object.__new__(DType)
    dtype._name, dtype._code, dtype._kind, dtype._size = name, code, kind, size
    return dtype


bool_ = _define("bool", 10, "b", 1)
int8 = _define("int8", 6, "i", 1)
int16 = _define("int16", 5, "i", 2)
int32 = _define("int32", 3, "i", 4)
int64 = _define("int64", 9, "i", 8)
uint8 = _define("uint8", 4, "u", 1)
uint16 = _define("uint16", 17, "u", 2)
uint32 = _define("uint32", 22, "u", 4)
uint64 = _define("uint64", 23, "u", 8)
float16 = _define("float16", 19, "f", 2)
bfloat16 = _define("bfloat16", 14, "f", 2)
float32 = _define("float32", 1, "f", 4)
float64 = _define("float64", 2, "f", 8)
complex64 = _define("complex64", 8, "c", 8)
complex128 = _define("complex128", 18, "c", 16)
string = _define("string", 7, "O", 0)
variant = _define("variant", 21, "V", 0)

_BY_NAME = {dtype.name: dtype for dtype in _BY_CODE.values()}
_BY_NAME.update(half=float16, float=float32, double=float64)
_BY_NUMPY = {d._numpy: d for d in _BY_CODE.values() if d not in (bfloat16, variant)}
_BY_BUILTIN: dict[type, DType] = {bool: bool_, float: float32, object: string}


def from_numpy(np_dtype: np.dtype[Any]) -> DType:
    """The type that holds the values of a numpy dtype. Byte order is disregarded."""
    dtype = _BY_NUMPY.get(np_dtype)
    if dtype is not None:
        return dtype
    if np_dtype.kind in "SUT":
        return string
    dtype = _BY_NAME.get(np_dtype.name)
    if dtype is None:
        raise TypeError(f"A tensor cannot hold numpy's {np_dtype}.")
    _BY_NUMPY[np_dtype] = dtype
    return dtype


def as_dtype(type_value: object) -> DType:
    """Returns the `DType` that a value names.

    Args:
        type_value: A `DType`, a name, a numpy dtype or scalar type, a type's number, or an array.
            Python's `float` means `float32`.

    Raises:
        TypeError: The value names no type.

    Example:
        >>> fl.as_dtype("int64"), fl.as_dtype(np.zeros(2))
        (tf.int64, tf.float64)
    """
    if type(type_value) is DType:
        return type_value
    if isinstance(type_value, np.dtype):
        return from_numpy(type_value)
    dtype = None
    if isinstance(type_value, str):
        dtype = _BY_NAME.get(type_value)
    elif isinstance(type_value, int):
        dtype = _BY_CODE.get(type_value)
    elif isinstance(type_value, type):
        if issubclass(type_value, np.generic):
            return from_numpy(np.dtype(type_value))
        dtype = _BY_BUILTIN.get(type_value)
    elif hasattr(type_value, "as_datatype_enum"):  # one of TensorFlow's own
        dtype = _BY_CODE.get(type_value.as_datatype_enum)
    elif hasattr(type_value, "dtype"):
        return as_dtype(type_value.dtype)
    if dtype is None:
        raise TypeError(f"Cannot convert {type_value!r} to a dtype, such as float32 or int64.")
    return dtype
