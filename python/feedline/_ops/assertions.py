"""Assertions. In a traced function they run for each element, even if nothing uses their result.

A false one raises `InvalidArgumentError`. One about ranks, shapes or dtypes that are known while
tracing raises at once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops import elementwise, float_functions, logic, shapes
from feedline._ops.printing import as_text
from feedline._ops.static import one_value
from feedline._program.program import Operation
from feedline._values.convert import convert, convert_alike
from feedline._values.dispatch import apply_all
from feedline._values.tensor import Eager, Tensor


def Assert(
    condition: Any, data: Sequence[Any], summarize: int | None = None, name: str | None = None
) -> None:
    """Fails unless `condition` is true. In a traced function it checks each element.

    Args:
        condition: One bool.
        data: Texts and tensors for the error's message.
        summarize: How many items the message shows at each end of an axis. By default it is 3.

    Raises:
        errors.InvalidArgumentError: If the check fails.

    Example:
        >>> tf.Assert(tf.constant(3) > 0, ["The label must be positive."])
    """
    verdict = one_value(condition, "condition", dtypes.bool_)
    _require(verdict, ["Assertion failed:", *data], summarize)


class Details(list[Any]):
    """As an assertion's `message`: several values, of any dtypes."""


def _shown(data: Sequence[Any]) -> list[Tensor]:
    values = (each for item in data for each in (item if isinstance(item, Details) else [item]))
    return [convert(each) for each in values if each is not None]


def _require(verdicts: Tensor, data: Sequence[Any], summarize: int | None = None) -> None:
    operation = Operation("assert", {"describe": _Message(summarize)}, effect=True)
    apply_all(operation, [verdicts, *_shown(data)], [])


class _Message:
    def __init__(self, summarize: int | None) -> None:
        self._edge_items = 3 if summarize is None else summarize

    def __call__(self, arrays: list[Any], key: int) -> list[Any]:
        verdicts, *data = arrays
        text = " ".join(as_text(array, self._edge_items) for array in data)
        if verdicts.ndim:
            text += f" (first at the index {np.argwhere(~verdicts)[0].tolist()})"
        return [np.array(text.encode(), object)]


def _compare(
    test: Callable[[Any, Any], Any], sign: str, x: Any, y: Any, message: Any, summarize: int | None
) -> None:
    x, y = convert_alike(x, y)
    data = [message, f"Condition x {sign} y did not hold: x =", x, "and y =", y]
    _require(test(x, y), data, summarize)


_DOCSTRING = """Fails unless `x {} {}` for all items.

Args:
    x: A dense tensor.{}
    message: Text for the start of the error's message.
    summarize: How many items the message shows at each end of an axis. By default it is 3.

Raises:
    errors.InvalidArgumentError: If the check fails.
"""


def _comparison(name: str, test: Callable[[Any, Any], Any], sign: str) -> Callable[..., None]:
    def check(
        x: Any, y: Any, message: Any = None, summarize: int | None = None, name: str | None = None
    ) -> None:
        _compare(test, sign, x, y, message, summarize)

    check.__name__ = check.__qualname__ = name
    check.__doc__ = _DOCSTRING.format(sign, "y", "\n    y: Values that broadcast with `x`.")
    return check


def _sign_test(name: str, test: Callable[[Any, Any], Any], sign: str) -> Callable[..., None]:
    def check(
        x: Any, message: Any = None, summarize: int | None = None, name: str | None = None
    ) -> None:
        x = convert(x)
        _require(test(x, 0), [message, f"Condition x {sign} 0 did not hold: x =", x], summarize)

    check.__name__ = check.__qualname__ = name
    check.__doc__ = _DOCSTRING.format(sign, 0, "")
    return check


assert_equal = _comparison("assert_equal", logic.equal, "==")
assert_less = _comparison("assert_less", logic.less, "<")
assert_less_equal = _comparison("assert_less_equal", logic.less_equal, "<=")
assert_greater = _comparison("assert_greater", logic.greater, ">")
assert_greater_equal = _comparison("assert_greater_equal", logic.greater_equal, ">=")
assert_negative = _sign_test("assert_negative", logic.less, "<")
assert_non_positive = _sign_test("assert_non_positive", logic.less_equal, "<=")
assert_positive = _sign_test("assert_positive", logic.greater, ">")
assert_non_negative = _sign_test("assert_non_negative", logic.greater_equal, ">=")


def assert_none_equal(
    x: Any, y: Any, summarize: int | None = None, message: Any = None, name: str | None = None
) -> None:
    """Fails unless `x != y` for all items, after broadcasting.

    Args:
        x: A dense tensor.
        y: Values of the same dtype, which broadcast with `x`.
        summarize: How many items the message shows at each end of an axis. By default it is 3.
        message: Text for the start of the error's message.

    Raises:
        errors.InvalidArgumentError: If the check fails.
    """
    _compare(logic.not_equal, "!=", x, y, message, summarize)


def assert_near(
    x: Any,
    y: Any,
    rtol: Any = None,
    atol: Any = None,
    message: Any = None,
    summarize: int | None = None,
    name: str | None = None,
) -> None:
    """Fails unless `abs(x - y) < atol + rtol * abs(y)` for all items.

    Args:
        x: A dense tensor.
        y: Values of the same dtype, which broadcast with `x`.
        rtol: The relative tolerance. By default it is ten times the dtype's epsilon.
        atol: The absolute tolerance, with the same default.
        message: Text for the start of the error's message.
        summarize: How many items the message shows at each end of an axis. By default it is 3.

    Raises:
        errors.InvalidArgumentError: If the check fails.
        TypeError: If the values are not floats.
    """

    def near(x: Tensor, y: Tensor) -> Any:
        if not (x.dtype.is_floating or x.dtype.is_complex):
            raise DTypeError(f"assert_near needs floats, not {x.dtype.name}.")
        epsilon = 2**-7 if x.dtype is dtypes.bfloat16 else float(np.finfo(x.dtype._numpy).eps)
        relative, absolute = (10 * epsilon if each is None else each for each in (rtol, atol))
        return elementwise.abs(x - y) < elementwise.abs(y) * relative + absolute

    _compare(near, "~=", x, y, message, summarize)


def check_numerics(tensor: Any, message: str, name: str | None = None) -> Tensor:
    """Returns `tensor`, and fails if it holds a NaN or an infinity.

    Args:
        tensor: A dense tensor.
        message: Text for the start of the error's message.

    Raises:
        errors.InvalidArgumentError: If the check fails.
    """
    values = convert(tensor)
    _require(float_functions.is_finite(values), [message, ": Tensor had NaN or Inf values"])
    return values


def assert_all_finite(x: Any, message: str, name: str | None = None) -> Tensor:
    """The same as `check_numerics`.

    Args:
        x: A dense tensor.
        message: Text for the start of the error's message.

    Raises:
        errors.InvalidArgumentError: If the check fails.
    """
    return check_numerics(x, message)


def require_known(verdict: Any, data: Sequence[Any]) -> None:
    """For a fact about shapes, which is a mistake in the program if it is known to be false."""
    verdict = convert(verdict)
    if not isinstance(verdict, Eager):
        _require(verdict, data)
    elif not verdict:
        texts = (as_text(x._array, -1) if isinstance(x, Eager) else "?" for x in _shown(data))
        raise ShapeError(" ".join(texts))


def _rank_of(x: Any) -> Tensor:
    known = x.shape.rank if hasattr(type(x), "_type_spec") else None
    return shapes.rank(x) if known is None else convert(known)


def assert_rank(x: Any, rank: Any, message: Any = None, name: str | None = None) -> None:
    """Fails unless `x` has `rank` axes.

    Args:
        x: A dense tensor.
        rank: A number of axes.
        message: Text for the start of the error's message.

    Raises:
        ValueError: If the rank is known to be wrong.
        errors.InvalidArgumentError: If an element's rank turns out to be wrong.
    """
    found = _rank_of(x)
    require_known(found == rank, [message, "Expected the rank", rank, "but found", found])


def assert_rank_at_least(x: Any, rank: Any, message: Any = None, name: str | None = None) -> None:
    """Fails unless `x` has at least `rank` axes.

    Args:
        x: A dense tensor.
        rank: A number of axes.
        message: Text for the start of the error's message.

    Raises:
        ValueError: If the rank is known to be wrong.
        errors.InvalidArgumentError: If an element's rank turns out to be wrong.
    """
    found = _rank_of(x)
    require_known(found >= rank, [message, "Expected at least the rank", rank, "but found", found])


def assert_rank_in(x: Any, ranks: Any, message: Any = None, name: str | None = None) -> None:
    """Fails unless the number of axes of `x` is one of `ranks`.

    Args:
        x: A dense tensor.
        ranks: The numbers of axes that are allowed.
        message: Text for the start of the error's message.

    Raises:
        ValueError: If the rank is known to be wrong.
        errors.InvalidArgumentError: If an element's rank turns out to be wrong.
    """
    found, verdict, ranks = _rank_of(x), convert(False), list(ranks)
    for rank in ranks:
        verdict = logic.logical_or(verdict, found == rank)
    require_known(verdict, [message, "Expected a rank in", ranks, "but found", found])


def assert_scalar(tensor: Any, message: Any = None, name: str | None = None) -> None:
    """Fails unless `tensor` has no axes.

    Args:
        tensor: A dense tensor.
        message: Text for the start of the error's message.

    Raises:
        ValueError: If the rank is known to be wrong.
        errors.InvalidArgumentError: If an element's rank turns out to be wrong.
    """
    assert_rank(tensor, 0, message)


def assert_shapes(
    shapes: Any,
    data: Any = None,
    summarize: int | None = None,
    message: Any = None,
    name: str | None = None,
) -> None:
    """Fails unless tensors have the given shapes.

    A size is a number, None or "." for any, or another value that names one size throughout. A
    first entry of `...` or "*" stands for any leading axes. A scalar also fits one size of 1.

    Args:
        shapes: A list of (tensor, sizes) pairs.
        data: More values for the error's message.
        summarize: Has no effect.
        message: Text for the start of the error's message.

    Raises:
        ValueError: If a shape is known to be wrong.
        errors.InvalidArgumentError: If an element's shape turns out to be wrong.
    """
    named: dict[Any, Tensor] = {}
    for tensor, sizes in shapes:
        if sizes is not None:
            _assert_shape(convert(tensor), list(sizes), named, [message, *(data or ())])


def _assert_shape(tensor: Tensor, sizes: list[Any], named: dict[Any, Tensor], data: Any) -> None:
    is_open = bool(sizes) and (sizes[0] is ... or (isinstance(sizes[0], str) and sizes[0] == "*"))
    data = [*data, f"Expected the shape {tuple(sizes)}, but found", shapes.shape(tensor)]
    sizes = sizes[is_open:]
    if tensor.shape.rank == 0 and len(sizes) == 1:
        tensor = shapes.reshape(tensor, [1])
    rank = shapes.rank(tensor)
    require_known(rank >= len(sizes) if is_open else rank == len(sizes), data)
    for axis, size in enumerate(sizes, -len(sizes)):
        if size is None or (isinstance(size, str) and size == "."):
            continue
        found = shapes.shape(tensor)[axis]
        is_number = isinstance(size, (int, np.integer, Tensor))
        require_known(found == (size if is_number else named.setdefault(size, found)), data)


def assert_type(tensor: Any, tf_type: Any, message: Any = None, name: str | None = None) -> None:
    """Fails unless a tensor has the given dtype.

    Args:
        tensor: A dense, sparse or ragged tensor.
        tf_type: The dtype.
        message: Text for the start of the error's message.

    Raises:
        TypeError: If it has another.
    """
    found, wanted = _dtype_of(tensor), dtypes.as_dtype(tf_type)
    if found is not wanted:
        raise DTypeError(f"{message or ''} Expected {wanted.name}, but got {found.name}.".strip())


def assert_integer(x: Any, message: Any = None, name: str | None = None) -> None:
    """Fails unless a tensor holds integers.

    Args:
        x: A dense, sparse or ragged tensor.
        message: Text for the start of the error's message.

    Raises:
        TypeError: If it does not.
    """
    if not (found := _dtype_of(x)).is_integer:
        raise DTypeError(f"{message or ''} Expected integers, but got {found.name}.".strip())


def assert_proper_iterable(values: Any) -> None:
    """Fails unless `values` is an iterable other than a tensor, an array or a string.

    Args:
        values: Any value.

    Raises:
        TypeError: If it is not.
    """
    if isinstance(values, (Tensor, np.ndarray, str, bytes)) or not isinstance(values, Iterable):
        raise DTypeError(f"Expected a collection such as a list, but got {values!r}.")


def is_numeric_tensor(tensor: Any) -> bool:
    """Whether `tensor` is a dense tensor of numbers.

    Args:
        tensor: Any value.
    """
    if not isinstance(tensor, Tensor):
        return False
    return convert(tensor).dtype not in (dtypes.bool_, dtypes.string, dtypes.variant)


def _dtype_of(value: Any) -> dtypes.DType:
    return dtypes.as_dtype(value.dtype if hasattr(value, "_type_spec") else convert(value).dtype)
