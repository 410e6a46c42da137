"""All that converted code calls, and the conversion of the functions that it calls in turn."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any
from weakref import WeakKeyDictionary

from feedline._base import nest
from feedline._program import context
from feedline._program.context import current
from feedline._trace import bytecode
from feedline._trace.conversion import rewriting, source
from feedline._trace.conversion.builtin_functions import REPLACEMENTS
from feedline._trace.conversion.expressions import (
    and_ as and_,
    assert_ as assert_,
    if_ as if_,
    in_ as in_,
    not_ as not_,
    or_ as or_,
    truth as truth,
)
from feedline._trace.conversion.layouts import NOTHING as NOTHING
from feedline._trace.conversion.looping import LoopOptions as LoopOptions
from feedline._trace.conversion.session import Session
from feedline._trace.conversion.statements import for_ as for_, while_ as while_
from feedline._trace.conversion.syntax import RUNTIME

# These never test a traced tensor. The decorators of contextlib and functools call code that may.
_LIBRARIES = {"feedline", "numpy", "torch", "jax", "tensorflow", "keras", "absl", "scipy", "pandas"}
_LIBRARIES |= sys.stdlib_module_names - {"contextlib", "functools"}

# By the original code and its file, since equal code may come from several.
_converted: WeakKeyDictionary[CodeType, dict[str, CodeType | None]] = WeakKeyDictionary()


def run_converted(body: Callable[..., Any], *arguments: Any) -> Any:
    """`body(*arguments)`, with conversion on."""
    session = Session(callee)
    try:
        with context.entered(conversion=session):
            result = body(*arguments)
        session.require_faithful()
        return nest.map_structure(lambda leaf: leaf, result)  # Its containers are about to change.
    except Exception as error:
        session.check(error)
        raise
    finally:
        session.undo()


def note_caught() -> None:
    if current.conversion is not None:
        current.conversion.check(sys.exception())


def callee(function: Any) -> Any:
    """What to call in the place of `function`."""
    if current.conversion is None:
        return function
    if id(function) in REPLACEMENTS:
        return REPLACEMENTS[id(function)]
    kind = type(function)
    if kind is FunctionType:
        return _function(function)
    if kind is MethodType:
        return MethodType(callee(function.__func__), function.__self__)
    if kind is partial:
        return partial(callee(function.func), *function.args, **function.keywords)
    method = next((vars(x)["__call__"] for x in kind.__mro__ if "__call__" in vars(x)), None)
    if type(method) is FunctionType:
        return MethodType(_function(method), function)
    return function


def _function(function: FunctionType) -> FunctionType:
    code = function.__code__
    package = str(function.__globals__.get("__name__")).partition(".")[0]
    if package in _LIBRARIES or RUNTIME in code.co_freevars:
        return function
    by_file = _converted.setdefault(code, {})
    if code.co_filename not in by_file:
        by_file[code.co_filename] = _convert(function)
    if (converted := by_file[code.co_filename]) is None:
        return function
    # Any code that names `super` asks for the class, since it was compiled within one.
    cells = {RUNTIME: CellType(sys.modules[__name__]), "__class__": CellType()}
    cells |= bytecode.cells_of(function)
    closure = tuple(cells[name] for name in converted.co_freevars)
    result = FunctionType(converted, function.__globals__, None, function.__defaults__, closure)
    result.__kwdefaults__ = function.__kwdefaults__
    return result


def _convert(function: FunctionType) -> CodeType | None:
    definition = source.definition_of(function)
    if definition is None:
        return None
    rewriting.rewrite(definition)
    return source.compiled(definition, function.__code__)
