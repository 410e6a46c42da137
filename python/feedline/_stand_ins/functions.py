"""TensorFlow's functions for graphs and devices, which have little or nothing to do here."""

from __future__ import annotations

import functools
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from feedline._base import nest
from feedline._base.failures import DTypeError
from feedline._ops.creation import identity
from feedline._program import context
from feedline._program.seeds import function_call
from feedline._stand_ins.concrete import ConcreteFunction
from feedline._trace.callables import signature_of
from feedline._trace.conversion.directives import do_not_convert
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.spec import TensorSpec
from feedline._values.tensor import TENSORS, Tensor


def function(
    func: Callable[..., Any] | None = None,
    input_signature: Any = None,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
    experimental_implements: Any = None,
    experimental_autograph_options: Any = None,
    experimental_attributes: Any = None,
    experimental_relax_shapes: bool | None = None,
    experimental_compile: bool | None = None,
    experimental_follow_type_hints: bool | None = None,
) -> Any:
    """A decorator that converts a function's numpy arguments, and its results, to tensors.

    It compiles nothing. The function is traced when a pipeline's function calls it, and otherwise
    runs as it is. Its `get_concrete_function(*specs)` traces it once, and gives a function that
    runs natively. The arguments that are not listed here are hints.

    Args:
        func: The function. Without it, the result is a decorator.
        input_signature: A spec for each argument. Arguments are converted to them and must fit.
        autograph: False has the effect of `autograph.experimental.do_not_convert`.

    Raises:
        TypeError: `func` is not callable, or an argument of a call does not fit its spec.

    Example:
        >>> double = fl.function(lambda x: x * 2)
        >>> double(np.arange(3)).numpy().tolist()
        [0, 2, 4]
    """
    if func is None:
        return functools.partial(function, input_signature=input_signature, autograph=autograph)
    if not callable(func):
        raise TypeError(f"func must be a function, not {func!r}.")

    name = object()
    inner = func if autograph else do_not_convert(func)

    @functools.wraps(func)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if input_signature is not None:
            args, kwargs = _bound_to(input_signature, func, args, kwargs)
        with function_call(name):
            result = context.converted(inner)(*map(_with_tensors, args), **_with_tensors(kwargs))
        if isinstance(result, TENSORS):
            return result
        return nest.map_structure(structure.as_element, result)

    def get_concrete_function(*arguments: Any) -> ConcreteFunction:
        return ConcreteFunction(wrapper, *(arguments or input_signature or ()))

    vars(wrapper).update(python_function=func, input_signature=input_signature)
    vars(wrapper).update(get_concrete_function=get_concrete_function)
    return wrapper


def _with_tensors(argument: Any) -> Any:
    """Fresh containers, with a tensor for each numpy value."""
    if isinstance(argument, TENSORS):
        return argument
    if type(argument) is dict:  # whose keys need not be sortable
        return {key: _with_tensors(item) for key, item in argument.items()}
    if isinstance(argument, (np.ndarray, np.generic, Tensor)):
        return convert(argument)
    if isinstance(argument, (list, tuple, dict)):
        return nest.map_structure(_with_tensors, argument)
    return argument


def _bound_to(signature: Any, func: Any, args: Any, kwargs: Any) -> tuple[Any, Any]:
    bound = signature_of(func).bind(*args, **kwargs)
    bound.apply_defaults()
    first = int(next(iter(bound.arguments), None) in ("self", "cls"))
    values = list(bound.args)
    if len(values) - first < len(signature):
        raise DTypeError(f"input_signature has {len(signature)} entries, for fewer arguments.")
    for index, specs in enumerate(signature, first):
        values[index] = _fitted(specs, values[index])
    return values, bound.kwargs


def _fitted(specs: Any, value: Any) -> Any:
    if nest.is_nested(specs):
        return nest.map_structure(_fitted, specs, value, check_types=False)
    value = convert(value, specs.dtype) if isinstance(specs, TensorSpec) else value
    if not specs.is_compatible_with(value):
        raise DTypeError(f"The argument {value!r} does not fit {specs} in input_signature.")
    return value


def executing_eagerly() -> bool:
    """Whether tensors hold data here. They do not while a function is traced."""
    return not context.is_tracing()


def inside_function() -> bool:
    """Whether a function is being traced."""
    return context.is_tracing()


def get_logger() -> logging.Logger:
    """Python's logger named "feedline", which `compat.v1.logging` writes to."""
    return logging.getLogger("feedline")


@contextmanager
def name_scope(name: str) -> Iterator[str]:
    """A `with` block that does nothing: operations have no names."""
    yield f"{name}/" if name else ""


@contextmanager
def device(device_name: str | None) -> Iterator[None]:
    """A `with` block that does nothing: everything runs on the CPU."""
    yield


@contextmanager
def init_scope() -> Iterator[None]:
    """A `with` block that does nothing: work on constants is done once, while tracing, anyway."""
    yield


@contextmanager
def control_dependencies(control_inputs: Iterable[Any] | None) -> Iterator[None]:
    """A `with` block that does nothing: assertions and other effects always run, in order."""
    yield


def no_op(name: str | None = None) -> None:
    """Does nothing."""


def group(*inputs: Any, **kwargs: Any) -> None:
    """Does nothing: assertions and other effects always run, in order."""


def stop_gradient(input: Any, name: str | None = None) -> Any:
    """The same as `identity`: there are no gradients."""
    return identity(input)


def set_verbosity(level: int, alsologtostdout: bool = False) -> None:
    """Does nothing: conversion logs nothing."""
