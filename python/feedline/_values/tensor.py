"""`Tensor`, and its two kinds: one holds data, the other stands for it during a trace."""

from __future__ import annotations

import operator
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import numpy.typing as npt

from feedline import _core
from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import ShapeError
from feedline._base.namespace import shown_as
from feedline._base.shape import TensorShape
from feedline._program import context
from feedline._program.lowering import zero_array
from feedline._values.operators import Operators

Array = npt.NDArray[Any]

CPU = "/job:localhost/replica:0/task:0/device:CPU:0"


class Tensor(Operators, ABC):
    """An array of one dtype. Make one with `constant` or `convert_to_tensor`.

    Outside a traced function it holds data, which never changes: `numpy()` and DLPack give a copy,
    and `numpy.asarray` a read-only view. Inside one it stands for each element's value in turn.

    The arrays and bytes that iterating a `Dataset` yields also count as instances.

    Example:
        >>> (tf.constant([1, 2, 3])[1:] * 2).numpy().tolist()
        [4, 6]
    """

    _dtype: DType
    # The spec that this had as part of an element, where that says more than dtype and shape.
    _element_spec: Any = None
    # Whether it depends on a random draw that was made at once, which a graph could not draw anew.
    _is_drawn = False

    @property
    def dtype(self) -> DType:
        """The type of the items."""
        return self._dtype

    @property
    @abstractmethod
    def shape(self) -> TensorShape:
        """The shape, as far as it is known before the pipeline runs."""

    @property
    def ndim(self) -> int | None:
        """The number of axes, if it is known."""
        return self.shape.rank

    @property
    def device(self) -> str:
        """TensorFlow's name for the CPU, where every tensor is."""
        return CPU

    def ref(self) -> Reference:
        """Stands for this tensor in a set or as a dict's key. Its `deref()` is the tensor."""
        return Reference(self)

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self.shape

    @abstractmethod
    def set_shape(self, shape: Any) -> None:
        """Declares what the shape is. Unlike `ensure_shape`, this does not check each element.

        Args:
            shape: The sizes, with None for those that vary.

        Raises:
            ValueError: If the shape is known to be another.
        """

    @abstractmethod
    def numpy(self) -> Any:
        """A copy of the data: an array or, for a scalar, a numpy scalar or `bytes`."""

    # What both kinds have, for type checkers. A traced tensor has no value to give.
    __iter__: Callable[..., Iterator[Tensor]]
    __array__: Callable[..., Array]
    __int__: Callable[..., int]
    __index__: Callable[..., int]
    __float__: Callable[..., float]

    def _merged_shape(self, shape: Any) -> TensorShape:
        if not self.shape.is_compatible_with(shape):
            raise ShapeError(f"A tensor of shape {self.shape} cannot have the shape {shape}.")
        return self.shape.merge_with(shape)

    def __len__(self) -> int:
        if self.shape.rank == 0:
            raise TypeError("A scalar tensor has no length.")
        length = self.shape[0]
        if length is None:
            reason = "it takes the length of a tensor whose size varies"
            context.needs_python(reason, kind=context.NeedsConversion)
        return length


@shown_as("TensorShape")
class Reference:
    """Equals only the references to the very same tensor."""

    def __init__(self, tensor: Tensor) -> None:
        self._tensor = tensor

    def deref(self) -> Tensor:
        return self._tensor

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and other._tensor is self._tensor

    def __hash__(self) -> int:
        return id(self._tensor)


class _ObservedShape(TensorShape):
    """The shape of one element's data. Of the other elements, only `declared` is known."""

    __slots__ = ("declared",)
    declared: TensorShape | None


@shown_as("Tensor")
class Eager(Tensor):
    """A tensor with data: numbers in native byte order, `bytes` objects, or one opaque value."""

    _declared_shape: TensorShape | None = None
    # A kernel's strings become `bytes` objects only when Python asks for them.
    _strings: _core.Strings | None = None

    def __init__(self, array: Any, dtype: DType, is_drawn: bool = False) -> None:
        self._array = array
        self._dtype = dtype
        self._is_drawn = is_drawn

    @classmethod
    def of(cls, array: Any) -> Eager:
        """Wraps what the core returned."""
        if type(array) is _core.Strings:
            tensor = cls.__new__(cls)
            tensor._strings, tensor._dtype = array, dtypes.string
            return tensor
        is_array = isinstance(array, np.ndarray)
        return cls(array, dtypes.from_numpy(array.dtype) if is_array else dtypes.variant)

    @cached_property
    def _array(self) -> Any:
        assert self._strings is not None
        return self._strings.array()

    @property
    def _operand(self) -> Any:
        """The data, in the form that is cheapest to give to a kernel."""
        return self._strings or self._array

    def __reduce__(self) -> tuple[Any, ...]:
        make, arguments, state = super().__reduce__()
        if self._strings is not None:
            state = vars(Eager(self._array, self._dtype, self._is_drawn)) | state
            del state["_strings"]
        return make, arguments, state

    @property
    def shape(self) -> TensorShape:
        shape = _ObservedShape.__new__(_ObservedShape)
        shape._dims, shape.declared = getattr(self._operand, "shape", ()), self._declared_shape
        return shape

    def set_shape(self, shape: Any) -> None:
        self._merged_shape(shape)
        shape = shape.declared if isinstance(shape, _ObservedShape) else shape
        if shape is None:
            return
        declared = self._declared_shape
        self._declared_shape = (
            TensorShape(shape) if declared is None else declared.merge_with(shape)
        )

    def numpy(self) -> Any:
        return self._array.copy() if self._array.ndim else self._array[()]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False and dtype is not None and dtype != self._array.dtype:
            raise ValueError("Changing the dtype needs a copy.")
        return np.array(self._array, dtype) if copy else np.asarray(self._read_only(), dtype)

    def _read_only(self) -> Array:
        view: Array = self._array.view()
        view.flags.writeable = False
        return view

    @property
    def __array_interface__(self) -> dict[str, Any]:
        # Pillow reads this. numpy would prefer it to __array__, and lose the dtypes it cannot name.
        if self._array.dtype.kind not in "biufc":
            raise AttributeError("__array_interface__")
        interface: dict[str, Any] = self._read_only().__array_interface__
        return {**interface, "strides": self._array.strides}

    def tobytes(self) -> bytes:
        """The items' memory, in row-major order."""
        return bytes(self._array.tobytes())

    def __dlpack__(self, **options: Any) -> Any:
        # Its consumers write to it whatever its flags say.
        if options.get("copy") is False:
            raise BufferError("A tensor never changes, so it exports only copies of its data.")
        return self._array.copy().__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self._array.__dlpack_device__()

    def __iter__(self) -> Iterator[Tensor]:
        rows = (self._array[index, ...] for index in range(len(self)))
        return context.turn_by_turn(
            (Eager(row, self._dtype, self._is_drawn) for row in rows), len(self)
        )

    def __bool__(self) -> bool:
        if (turns := context.current.turns) is not None:  # it may be the test of a while loop
            caller = sys._getframe(1)
            turns.reach((caller, caller.f_lineno))
        return bool(self._array)

    def __int__(self) -> int:
        return int(self._array.item())

    def __float__(self) -> float:
        return float(self._array.item())

    def __complex__(self) -> complex:
        return complex(self._array.item())

    def __index__(self) -> int:
        return operator.index(self.numpy())

    def __format__(self, format_spec: str) -> str:
        return format(self.numpy(), format_spec)

    def __str__(self) -> str:
        data = "<opaque>" if self._dtype is dtypes.variant else self.numpy()
        return f"tf.Tensor({data!s}, shape={self.shape}, dtype={self._dtype.name})"

    def __repr__(self) -> str:
        data = "<opaque>" if self._dtype is dtypes.variant else repr(self.numpy())
        return f"<Tensor: shape={self.shape}, dtype={self._dtype.name}, numpy={data}>"


@shown_as("Tensor")
class Symbolic(Tensor):
    """A slot in a graph."""

    _is_python_integer = False  # whether it stands for one, in a converted function

    def __init__(self, graph: Any, slot: int) -> None:
        self._graph = graph  # a `Graph`, which is built on this class
        self._slot = slot
        self._dtype: DType = graph.types[slot][0]

    @property
    def shape(self) -> TensorShape:
        shape: TensorShape = self._graph.types[self._slot][1]
        return shape

    @property
    def name(self) -> str:
        """A label for messages, which no other tensor of the traced function has."""
        return f"tensor_{self._slot}:0"

    def set_shape(self, shape: Any) -> None:
        (context.current.graph or self._graph).declare(self, self._merged_shape(shape))

    def _as_used_in(self, graph: Any) -> Symbolic:
        """What an operation in `graph` reads. A tensor whose value changes is read anew."""
        return self

    def __bool__(self) -> bool:
        graph = context.current.graph
        return self._refuse() if graph is None else bool(graph.decide(self))

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        context.needs_python("it asks for the value of a tensor")

    def _refuse_number(self) -> NoReturn:
        context.needs_python("it asks for the value of a tensor", kind=context.NeedsConversion)

    def __iter__(self) -> Iterator[Tensor]:
        return context.turn_by_turn((self[index] for index in range(len(self))), len(self))

    numpy = __array__ = __dlpack__ = __dlpack_device__ = _refuse
    __int__ = __float__ = __index__ = _refuse_number
    __complex__ = __bytes__ = __fspath__ = __format__ = _refuse

    def __repr__(self) -> str:
        if context.current.conversion is not None and self.shape.rank == 0:
            context.current.conversion.note_text(sys._getframe(1))
        return f"<Tensor: shape={self.shape}, dtype={self._dtype.name}, traced>"


def zero_of(dtype: DType) -> Eager:
    """0, False or the empty string."""
    return Eager(zero_array(dtype), dtype)


# For isinstance inside this package, where delivered arrays must not pass for tensors.
TENSORS = (Eager, Symbolic)
