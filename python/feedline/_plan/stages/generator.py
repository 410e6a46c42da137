"""The source whose elements come from a Python generator."""

from __future__ import annotations

import inspect
import itertools
import os
import reprlib
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from feedline._base import dtypes, errors, nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._plan.fields import by_leaf
from feedline._plan.stage import Source, Stage
from feedline._trace import debugger
from feedline._trace.callables import name_of
from feedline._trace.reachable import Reachable
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.spec import TensorSpec, TypeSpec, spec_of
from feedline._values.structure import naming_errors
from feedline._values.tensor import Eager


class Generator(Source):
    """The core calls `open` with `args` to begin an epoch, and `next` for each element."""

    open: Any
    next: Callable[..., Any]
    args: list[Any]

    name = "generator"
    replays_because = "only Python knows its state"
    pure = False


def from_generator(
    generator: Callable[..., Iterable[Any]],
    output_types: Any,
    output_shapes: Any,
    args: Any,
    output_signature: Any,
) -> Stage:
    if not callable(generator):
        raise TypeError(f"generator must be a function that makes one, not {generator!r}.")
    spec = _signature(output_types, output_shapes, output_signature)
    tensors = [convert(each) for each in (() if args is None else args)]
    return Generator(open=_Opener(generator, spec), next=_step, args=tensors, spec=spec)


def _signature(types: Any, shapes: Any, signature: Any) -> Any:
    if signature is None:
        if types is None:
            raise TypeError("from_generator needs output_signature, or else output_types.")
        given = by_leaf(types, shapes, "output_shapes", spread=shapes is None)
        specs = list(map(TensorSpec, given, nest.flatten(types)))
        signature = nest.pack_sequence_as(types, specs)
    elif types is not None or shapes is not None:
        raise TypeError("Give output_signature, or output_types and output_shapes, but not both.")
    if not all(isinstance(leaf, TypeSpec) for leaf in nest.flatten(signature)):
        raise TypeError(f"output_signature must be a nest of specs, not {signature!r}.")
    if not structure.component_types(signature):
        raise TypeError("An element of a generator must hold at least one tensor.")
    return signature


_openers: weakref.WeakValueDictionary[int, _Opener] = weakref.WeakValueDictionary()


_numbers = itertools.count()


class _Opener:
    """Starts an epoch. Elements that a probe has used up are given first, so none is lost."""

    def __init__(self, generator: Callable[..., Iterable[Any]], spec: Any) -> None:
        self._generator = generator
        self._spec = spec
        self._convert = partial(_components, spec, nest.flatten(spec))
        self._backlog: _Backlog | None = None
        self._begun_in: int | None = None  # the process where a probe began the next epoch
        # Held here and not in the core, where the garbage collector could not see them.
        self.epochs: dict[int, Iterator[list[Any]]] = {}

    def __call__(self, arrays: list[Any], key: int) -> list[Any]:
        source = self._start(arrays)
        elements: Iterator[Any] = map(self._convert, source)
        backlog, self._backlog, self._begun_in = self._backlog, None, None
        if backlog is not None and backlog.source is source:
            elements = itertools.chain(backlog.hand_over(), elements)
        return self._new_handle(elements)

    def peek(self, arrays: list[Any], key: int) -> list[Any]:
        """The same, for a probe."""
        source = self._start(arrays)
        if self._backlog is None or self._backlog.source is not source:
            if self.may_use_up_a_source():
                self._begun_in = os.getpid()
            elif inspect.isgeneratorfunction(self._generator):  # It can start again.
                return self._new_handle(map(self._convert, source))
            self._backlog = _Backlog(source, self._convert)
        return self._new_handle(map(self._backlog.element, itertools.count()))

    def may_use_up_a_source(self) -> bool:
        return Reachable(self._generator, {}).may_use_up_a_source()

    def _start(self, arrays: list[Any]) -> Iterator[Any]:
        begun = None if self._backlog is None else self._backlog.source
        if begun is not None and self._begun_in == os.getpid():
            return begun
        source = iter(self._generator(*(Eager.of(array).numpy() for array in arrays)))
        if self._begun_in is not None and source is not begun:
            raise errors.FailedPreconditionError(
                f"{name_of(self._generator)} draws from an iterator or a queue, and its first "
                "elements were taken when the dataset was built, to learn what a function that "
                "cannot be traced returns. A copy of the dataset, as in another process, would "
                "lose them. Wrap that function in py_function or numpy_function."
            )
        return source

    def _new_handle(self, elements: Iterator[Any]) -> list[Any]:
        number = next(_numbers)
        self.epochs[number], _openers[number] = elements, self
        # The core holds this array for as long as it needs the epoch.
        handle = np.array(number, np.int64)
        weakref.finalize(handle, _end_epoch, number).atexit = False
        return [handle]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Opener, (self._generator, self._spec), {"_begun_in": self._begun_in}


class _Backlog:
    """What probes have drawn from an iterator: elements, and exceptions in their places."""

    def __init__(self, source: Iterator[Any], convert: Callable[[Any], list[Any]]) -> None:
        self.source = source
        self._convert = convert
        self._drawn: list[Any] = []
        self._open = True
        self._lock = threading.Lock()  # A probe that has ended may still be drawing one.

    def element(self, index: int) -> list[Any]:
        with self._lock:
            if not self._open:
                raise StopIteration
            if index == len(self._drawn):
                try:
                    self._drawn.append(self._convert(next(self.source)))
                except StopIteration:
                    raise
                except Exception as error:
                    self._drawn.append(error)
            return _unless_raised(self._drawn[index])

    def hand_over(self) -> Iterator[list[Any]]:
        with self._lock:
            self._open = False
        return map(_unless_raised, self._drawn)


def _unless_raised(drawn: list[Any] | Exception) -> list[Any]:
    if isinstance(drawn, Exception):
        raise drawn
    return drawn


def _end_epoch(number: int) -> None:
    if (opener := _openers.pop(number, None)) is not None:
        del opener.epochs[number]


def _step(arrays: list[Any], key: int) -> list[Any]:
    number = int(arrays[0])
    return debugger.call(next, _openers[number].epochs[number], [])


def _components(spec: Any, leaves: list[TypeSpec], element: Any) -> list[Any]:
    values = by_leaf(spec, element, "What the generator yields", spread=False)
    return [array for own in naming_errors(spec, map(_arrays_of, leaves, values)) for array in own]


def _arrays_of(spec: TypeSpec, value: Any) -> list[Any]:
    if type(spec) is TensorSpec:
        array = _dense_array(value, spec.dtype)
        if not spec.shape.is_compatible_with(array.shape):
            raise ShapeError(f"The generator yielded the shape {array.shape} for {spec}.")
        return [array]
    if getattr(spec, "ragged_rank", None) != 0 and not spec.is_compatible_with(value):
        raise DTypeError(f"The generator yielded {spec_of(value)} for {spec}.")
    return [part._array for part in spec._to_components(value) if isinstance(part, Eager)]


def _dense_array(value: Any, dtype: dtypes.DType) -> Any:
    """A copy of `value`. As in TensorFlow an array is cast, but Python's numbers must fit."""
    if dtype is dtypes.string:
        return np.asarray(convert(value, dtype))
    try:
        array = np.asarray(value)
    except ValueError:
        raise ShapeError("The generator yielded rows that differ in length.") from None
    if array.dtype.kind in "OSUT":
        array = np.asarray(convert(value, dtype))
    elif (
        dtype._kind in "biu" and not hasattr(value, "__array__") and not _fits(value, array, dtype)
    ):
        raise DTypeError(
            f"Cannot convert {reprlib.repr(value)}, which the generator yielded, to {dtype.name} "
            "without changing its value."
        )
    return array.astype(dtype._numpy, order="C")


def _fits(numbers: Any, array: Any, dtype: dtypes.DType) -> bool:
    """Whether Python's `numbers`, which numpy has made `array` of, keep their values as `dtype`."""
    if array.dtype == dtype._numpy or (array.dtype.kind in "iu" and dtype is dtypes.bool_):
        return True
    if array.dtype.kind != "f":
        return array.dtype.kind != "c" and np.array_equal(array.astype(dtype._numpy), array)
    # Python compares exactly, while `array` may have rounded a large integer among floats.
    with np.errstate(invalid="ignore"):
        return bool(array.astype(dtype._numpy).tolist() == np.array(numbers, object).tolist())
