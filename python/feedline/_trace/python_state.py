"""The Python state that a function can reach: its variables, and random generators."""

from __future__ import annotations

import dis
import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from feedline._failures import is_ours

_GENERATOR_MAKERS = {"default_rng", "RandomState", "Random", "SystemRandom"}
_DEEPEST = 4
_LARGEST_CONTAINER = 64


def _code_within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_within(constant)


def _names_used(function: FunctionType) -> set[str]:
    return {name for code in _code_within(function.__code__) for name in code.co_names}


def _names_assigned(function: FunctionType, opname: str) -> set[str]:
    return {
        instruction.argval
        for code in _code_within(function.__code__)
        for instruction in dis.get_instructions(code)
        if instruction.opname == opname
    }


def snapshot(function: Any, depth: int = 0) -> Any:
    """`function`, seeing its closure and globals as they are now, as a trace of it would.

    Variables that it assigns to stay shared: it does that to be seen from outside.
    """
    if isinstance(function, functools.partial):
        return functools.partial(
            snapshot(function.func, depth), *function.args, **function.keywords
        )
    if isinstance(function, MethodType):
        return MethodType(snapshot(function.__func__, depth), function.__self__)
    if not isinstance(function, FunctionType) or depth > _DEEPEST:
        return function
    if is_ours(function.__code__.co_filename) and not function.__closure__:
        return function

    def inner(value: Any) -> Any:
        is_local = isinstance(value, FunctionType) and value is not function
        return snapshot(value, depth + 1) if is_local else value

    variables = function.__globals__
    if not _names_assigned(function, "STORE_GLOBAL"):
        variables = dict(variables)
        for name in _names_used(function) & variables.keys():
            if getattr(variables[name], "__globals__", None) is function.__globals__:
                variables[name] = inner(variables[name])
    assigned = _names_assigned(function, "STORE_DEREF")
    cells = []
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # an empty cell stays shared
            cell = cell if name in assigned else CellType(inner(cell.cell_contents))
        cells.append(cell)
    copy = FunctionType(
        function.__code__, variables, function.__name__, function.__defaults__, tuple(cells)
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    copy.__dict__.update(function.__dict__)
    return copy


def _reachable(value: Any, seen: dict[int, Any], depth: int = 0) -> None:
    if id(value) in seen or depth > _DEEPEST or isinstance(value, (ModuleType, type, str, bytes)):
        return
    seen[id(value)] = value
    children: list[Any] = []
    if isinstance(value, FunctionType):
        children += [value.__globals__.get(name) for name in _names_used(value)]
        children += value.__defaults__ or ()
        for cell in value.__closure__ or ():
            with suppress(ValueError):
                children.append(cell.cell_contents)
    elif isinstance(value, functools.partial):
        children = [value.func, *value.args, *value.keywords.values()]
    elif isinstance(value, (list, tuple, dict)):
        if len(value) <= _LARGEST_CONTAINER:
            children = list(value.values() if isinstance(value, dict) else value)
    elif not type(value).__module__.startswith("feedline."):
        with suppress(Exception):  # proxies may raise anything
            children = [getattr(value, name, None) for name in ("__self__", "__func__")]
            children += [type(value).__call__, *vars(value).values()]
    for child in children:
        _reachable(child, seen, depth + 1)


def _state_reader(value: Any) -> Callable[[], Any] | None:
    bases = {f"{cls.__module__.partition('.')[0]}.{cls.__name__}" for cls in type(value).__mro__}
    if "random.SystemRandom" in bases:
        return object  # it has no state to compare, so it counts as used
    if "random.Random" in bases:
        return lambda: value.getstate()
    if "numpy.RandomState" in bases:
        return lambda: [bytes(x) if hasattr(x, "shape") else x for x in value.get_state()]
    if "numpy.Generator" in bases:
        return lambda: repr(value.bit_generator.state)
    if "torch.Generator" in bases:
        return lambda: bytes(value.get_state().numpy())
    return None


class DrawWatch:
    """Notices whether a function draws from `random`, `numpy.random` or torch while it runs."""

    def __init__(self, function: Any) -> None:
        import random

        import numpy.random

        seen: dict[int, Any] = {}
        _reachable(function, seen)
        self._makes_generator = any(
            isinstance(value, FunctionType)
            and value.__globals__ is getattr(function, "__globals__", value.__globals__)
            and _names_used(value) & _GENERATOR_MAKERS
            for value in seen.values()
        )
        shared = [random.random, numpy.random.random_sample]
        generators = [getattr(draw, "__self__", None) for draw in shared]
        generators += [getattr(sys.modules.get("torch"), "default_generator", None), *seen.values()]
        self._readers = [reader for reader in map(_state_reader, generators) if reader]
        self._before = [reader() for reader in self._readers]

    def drew(self) -> bool:
        return self._makes_generator or self._before != [reader() for reader in self._readers]
