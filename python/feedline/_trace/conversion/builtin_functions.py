"""What Python's built-in functions do with traced tensors. Other arguments go to the originals."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from feedline._base import dtypes, nest
from feedline._ops import logic, sequences, string_numbers
from feedline._ops.assertions import Assert
from feedline._ops.casts import cast
from feedline._ops.python_integers import are_python_integers, as_python_integer
from feedline._ops.shapes import reshape
from feedline._ops.static import one_value
from feedline._program import context
from feedline._trace.conversion import expressions
from feedline._trace.conversion.session import is_traced, session
from feedline._trace.conversion.statements import Rows, is_dataset, least
from feedline._values.convert import convert, first_tensor
from feedline._values.tensor import Tensor


def _integer(value: Tensor) -> Any:
    return as_python_integer(_number(value, dtypes.int32))


def _number(value: Tensor, dtype: dtypes.DType) -> Tensor:
    session().has_stand_ins = True
    if one_value(value, "A tensor that becomes a number").shape.rank != 0:
        value = reshape(value, [])
    if value.dtype is dtypes.string:
        return string_numbers.to_number(value, dtype)
    if dtype.is_integer and value.dtype not in (dtypes.int32, dtypes.bool_):
        wide = cast(value, dtypes.float64)
        fits = (wide > dtype.min - 1.0) & (wide < dtype.max + 1.0)
        Assert(fits, ["int() of a tensor gives an int32. Use cast for a value such as", value])
    return cast(value, dtype)


def _int(*args: Any, **kwargs: Any) -> Any:
    is_ours = len(args) == 1 and not kwargs and is_traced(args[0])
    return _integer(args[0]) if is_ours else int(*args, **kwargs)


def _float(value: Any = 0.0, /) -> Any:
    return _number(value, dtypes.float32) if is_traced(value) else float(value)


def _bool(value: Any = False, /) -> Any:
    return expressions.truth(value)


def _print(*args: Any, **kwargs: Any) -> None:
    """From here, it may show placeholders. See `Session.note_text`."""
    print(*args, **kwargs)


def _len(value: Any, /) -> Any:
    rows = None if isinstance(value, Rows) else Rows.of(value)
    if rows is None or isinstance(rows.length, int):
        return len(value)
    return _integer(rows.length)


def _range(*args: Any) -> Any:
    if not any(map(is_traced, args)):
        return range(*args)
    session().has_stand_ins = True
    given = [convert(each) for each in ((0, *args) if len(args) == 1 else args)]
    if len(given) > 3 or not all(each.dtype.is_integer for each in given):
        return range(*args)  # which refuses them
    dtype = dtypes.int64 if any(each.dtype is dtypes.int64 for each in given) else dtypes.int32
    start, stop, step = (cast(each, dtype) for each in [*given, convert(1)][:3])
    # One that leads away from its end is empty.
    stop = logic.where((stop > start) == (step > 0), stop, start)
    return as_python_integer(sequences.range(start, stop, step))


def _enumerate(iterable: Any, start: Any = 0) -> Any:
    if is_dataset(iterable):
        return iterable.enumerate(start)
    rows = Rows.of(iterable)
    if rows is None or rows.is_short:
        return enumerate(iterable, start)
    return Rows(rows.length, lambda index: (start + as_python_integer(index), rows.at(index)))


def _zip(*iterables: Any, strict: bool = False) -> Any:
    if iterables and not strict and all(map(is_dataset, iterables)):
        return iterables[0].zip(iterables)
    parts = [rows for rows in map(Rows.of, iterables) if rows is not None]
    if strict or len(parts) < len(iterables) or all(rows.is_short for rows in parts):
        return zip(*iterables, strict=strict)
    length = functools.reduce(least, [rows.length for rows in parts])
    return Rows(length, lambda index: tuple(rows.at(index) for rows in parts))


def _extreme(original: Callable[..., Any], replaces: Callable[[Any, Any], Any]) -> Any:
    def extreme(*args: Any, **kwargs: Any) -> Any:
        values = args[0] if len(args) == 1 else args
        if kwargs or type(values) not in (list, tuple) or not any(map(is_traced, values)):
            return original(*args, **kwargs)
        model = first_tensor(values)
        assert model is not None
        best, *others = (convert(value, model.dtype) for value in values)
        for other in others:
            best = logic.where(expressions.truth(replaces(other, best)), other, best)
        return as_python_integer(best) if are_python_integers(values) else best

    return extreme


def _quantifier(original: Callable[[Any], bool], traced: Callable[[Any], Any]) -> Any:
    """A generator is left to the original, as its later items may fail where Python stops."""
    return lambda values, /: traced(values) if type(values) in (list, tuple) else original(values)


def _calling(original: Callable[..., Any]) -> Any:
    """For one that calls its first argument."""

    def calling(*args: Any, **kwargs: Any) -> Any:
        return original(*map(context.converted, args[:1]), *args[1:], **kwargs)

    return calling


REPLACEMENTS: dict[int, Callable[..., Any]] = {
    id(original): replacement
    for original, replacement in [
        (int, _int),
        (float, _float),
        (bool, _bool),
        (print, _print),
        (len, _len),
        (range, _range),
        (enumerate, _enumerate),
        (zip, _zip),
        (min, _extreme(min, lambda new, best: new < best)),
        (max, _extreme(max, lambda new, best: new > best)),
        (any, _quantifier(any, expressions.any_of)),
        (all, _quantifier(all, expressions.all_of)),
        *((each, _calling(each)) for each in (map, functools.reduce, nest.map_structure)),
    ]
}
