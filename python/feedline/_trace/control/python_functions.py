"""Python functions as steps of a traced one."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from feedline._base import dtypes as _dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError
from feedline._program import context
from feedline._program.draws import Draws
from feedline._program.program import Operation
from feedline._trace.callables import name_of
from feedline._trace.control.branches import unpacked
from feedline._trace.control.loops import nested_draws
from feedline._trace.fallback import Exporter
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.dispatch import apply_all
from feedline._values.spec import TensorSpec, TypeSpec
from feedline._values.tensor import Eager, Tensor


def numpy_function(
    func: Callable[..., Any] | None = None,
    inp: Any = None,
    Tout: Any = None,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """Calls a Python function for each element, with numpy arrays, scalars and `bytes`.

    The shapes of the results are not known until `set_shape` declares them. The function holds the
    GIL, and `map` makes one call at a time unless it is given `num_parallel_calls`.

    Args:
        func: The function. Without it, this is a decorator.
        inp: A list of the function's arguments.
        Tout: The dtype of the result, or a list with one for each result.
        stateful: Has no effect.

    Raises:
        TypeError: If the function returns other types, or another number of values, than `Tout`
            says.

    Example:
        >>> tf.numpy_function(np.sort, [[3, 1, 2]], tf.int32).numpy().tolist()
        [1, 2, 3]
    """
    if func is None:
        return _decorator(numpy_function, Tout)
    specs = _output_specs(func, inp, Tout)
    if any(type(spec) is not TensorSpec for spec in specs):
        raise DTypeError("numpy_function gives dense tensors only. Use py_function.")
    call = _NumpyCall(func, [spec.dtype for spec in specs], nested_draws())
    results = _apply(call, [convert(value) for value in inp], specs, Tout)
    return results if context.is_tracing() else unpacked(results)


def py_function(
    func: Callable[..., Any] | None = None,
    inp: Any = None,
    Tout: Any = None,
    name: str | None = None,
) -> Any:
    """Calls a Python function for each element, with tensors that hold data.

    It runs as a `numpy_function` does, but can also take and return sparse and ragged tensors.

    Args:
        func: The function. Without it, this is a decorator.
        inp: A list of the function's arguments.
        Tout: The dtype or spec of the result, or a list with one for each result. Python values are
            converted to them.

    Raises:
        TypeError: If the function returns other types, or another number of values, than `Tout`
            says.
    """
    if func is None:
        return _decorator(py_function, Tout)
    specs = _output_specs(func, inp, Tout)
    arguments = [x if hasattr(type(x), "_type_spec") else convert(x) for x in inp]
    argument_specs = structure.specs_of(arguments)
    call = _TensorCall(func, argument_specs, specs, nested_draws())
    return _apply(call, structure.to_components(argument_specs, arguments), specs, Tout)


def _decorator(caller: Callable[..., Any], types: Any) -> Callable[..., Any]:
    if types is None:
        raise DTypeError(f"As a decorator, {caller.__name__} needs Tout.")

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def wrapper(*arguments: Any) -> Any:
            return caller(_Undecorated(wrapper), arguments, types)

        return wrapper

    return decorate


class _Undecorated:
    """Pickle finds a function by its name, which means the wrapper once it is decorated."""

    def __init__(self, wrapper: Any) -> None:
        self._wrapper = wrapper
        self.__name__ = wrapper.__name__

    def __call__(self, *arguments: Any) -> Any:
        return self._wrapper.__wrapped__(*arguments)


def _output_specs(function: Any, inputs: Any, types: Any) -> list[Any]:
    if not callable(function):
        raise DTypeError(f"func must be a function, not {function!r}.")
    if not isinstance(inputs, (list, tuple)):
        raise DTypeError(f"inp must be a list of the function's arguments, not {inputs!r}.")
    entries = types if isinstance(types, (list, tuple)) else [] if types is None else [types]
    try:
        return [each if isinstance(each, TypeSpec) else TensorSpec(None, each) for each in entries]
    except TypeError as error:
        raise DTypeError(
            f"Tout must be a dtype or a spec, or a flat list of them. {error}"
        ) from None


def _apply(call: Any, inputs: Sequence[Tensor], specs: list[Any], types: Any) -> Any:
    operation = Operation("python", {"function": call})
    outputs = apply_all(operation, inputs, structure.component_types(specs))
    results = structure.from_components(specs, outputs)
    if not results:
        return None
    return results if isinstance(types, (list, tuple)) else results[0]


def _spread(function: Any, result: Any, count: int) -> Sequence[Any]:
    """A function's result as `count` values."""
    if count == 0:
        return ()
    is_sequence = isinstance(result, (list, tuple))
    if is_sequence and len(result) == count:
        return result  # type: ignore[no-any-return]
    if count == 1 and result is not None and not isinstance(result, tuple):
        return (result,)
    found = len(result) if is_sequence else int(result is not None)
    raise DTypeError(f"{name_of(function)} returned {found} value(s), but Tout has {count}.")


class _NumpyCall:
    def __init__(self, function: Any, dtypes: list[DType], draws: Draws | None) -> None:
        self.wrapped = function
        self._dtypes = dtypes
        self.draws = draws

    def __call__(self, arrays: list[Any], key: int) -> list[Any]:
        with context.running(self.draws, key):
            result = self.wrapped(*[array if array.ndim else array[()] for array in arrays])
        values = _spread(self.wrapped, result, len(self._dtypes))
        return list(map(self._array, values, self._dtypes))

    def with_draws(self, draws: Draws) -> _NumpyCall:
        return _NumpyCall(self.wrapped, self._dtypes, draws)

    def _array(self, value: Any, dtype: DType) -> Any:
        """A copy, since the function may fill the same array again for the next element."""
        is_numeric = dtype is not _dtypes.string
        if is_numeric and isinstance(value, (np.ndarray, np.generic)):
            if value.dtype == dtype._numpy:
                return np.array(value, order="C")
            if value.size and value.dtype.name != dtype.name:
                raise DTypeError(
                    f"{name_of(self.wrapped)} returned {value.dtype.name}, but Tout says "
                    f"{dtype.name}. Change Tout, or convert the result with astype."
                )
        tensor = convert(value, dtype)
        return tensor._array if isinstance(tensor, Eager) else tensor.numpy()


class _TensorCall:
    def __init__(self, function: Any, arguments: Any, results: Any, draws: Draws | None) -> None:
        self._recipe = (function, arguments, results, draws)
        self.wrapped = function
        self.draws = draws
        self._count = len(results)
        self._build = structure.builder(tuple(arguments))
        self._export = Exporter(tuple(results), name_of(function))

    def __call__(self, arrays: list[Any], key: int) -> list[Any]:
        with context.running(self.draws, key):
            result = self.wrapped(*self._build([Eager.of(array) for array in arrays]))
            return self._export.leaves(_spread(self.wrapped, result, self._count))

    def with_draws(self, draws: Draws) -> _TensorCall:
        return _TensorCall(*self._recipe[:-1], draws)

    def __reduce__(self) -> tuple[Any, ...]:
        return _TensorCall, self._recipe
