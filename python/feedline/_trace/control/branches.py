"""Choosing between functions by the value of a tensor."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from feedline._base import dtypes, nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops.assertions import Assert
from feedline._ops.static import one_value
from feedline._program import context
from feedline._trace.tracer import branch, truth
from feedline._values import structure
from feedline._values.tensor import Tensor

Branch = Callable[[], Any]


def cond(
    pred: Any,
    true_fn: Branch | None = None,
    false_fn: Branch | None = None,
    name: str | None = None,
) -> Any:
    """`true_fn()` if `pred` is true, and otherwise `false_fn()`.

    Only one of them runs for each element. They must return the same structure and dtypes, but
    their shapes may differ.

    Args:
        pred: One value. A number counts as true unless it is 0.
        true_fn: A function without arguments.
        false_fn: Another function without arguments.

    Raises:
        TypeError: If a branch is not a function, or the branches return different kinds of value.
        ValueError: If `pred` has more than one value.

    Example:
        >>> int(tf.cond(tf.constant(3) > 2, lambda: tf.constant(1), lambda: tf.constant(0)))
        1
    """
    _require_functions([true_fn, false_fn])
    return _either(truth(one_value(pred, "pred")), true_fn, false_fn, strict=True)


def case(
    pred_fn_pairs: Any,
    default: Branch | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str | None = "case",
) -> Any:
    """The result of the first function whose predicate is true, or else of `default`.

    Args:
        pred_fn_pairs: A list of (predicate, function) pairs.
        default: The function to run if no predicate is true. Without it, the last function runs.
        exclusive: Makes it an error for several predicates to be true.
        strict: Keeps a list or tuple of one result, which is otherwise unpacked outside a function.

    Raises:
        TypeError: If the pairs are malformed, or the functions return different kinds of value.
        errors.InvalidArgumentError: If `exclusive` is set, and does not hold.
    """
    pairs = list(pred_fn_pairs.items() if isinstance(pred_fn_pairs, Mapping) else pred_fn_pairs)
    if not pairs or any(not isinstance(pair, tuple) or len(pair) != 2 for pair in pairs):
        raise DTypeError("pred_fn_pairs must be a list of (predicate, function) tuples.")
    tests = [one_value(test, "A predicate", dtypes.bool_) for test, _ in pairs]
    bodies = [body for _, body in pairs]
    _require_functions([*bodies, default or bodies[-1]])
    if exclusive:
        _require_exclusive(tests, has_default=default is not None)
    if default is None:
        tests.pop()
        default = bodies.pop()
    rest = default
    for test, body in reversed(list(zip(tests, bodies, strict=True))):
        rest = partial(_either, test, body, rest, strict=strict)
    return rest()


def switch_case(
    branch_index: Any, branch_fns: Any, default: Branch | None = None, name: str = "switch_case"
) -> Any:
    """The result of the function at `branch_index`.

    Args:
        branch_index: One integer.
        branch_fns: A list of functions, or a dict or list of pairs that numbers them from 0.
        default: The function for an index out of range. Without it, the last function runs.

    Raises:
        TypeError: If the index is not an integer, or the functions return different kinds of value.
        ValueError: If the numbers have gaps.
    """
    index = one_value(branch_index, "branch_index")
    if not index.dtype.is_integer:
        raise DTypeError(f"branch_index must be an integer, not {index.dtype.name}.")
    entries = list(branch_fns.items() if isinstance(branch_fns, Mapping) else branch_fns)
    if all(map(callable, entries)):
        entries = list(enumerate(entries))
    numbers = sorted(number for number, _ in entries)
    if not numbers or numbers != list(range(len(numbers))):
        raise ShapeError(f"branch_fns must be numbered from 0 without gaps, not {numbers}.")
    bodies = [dict(entries)[number] for number in numbers]
    return _choose(index, bodies if default is None else [*bodies, default])


def _require_functions(bodies: list[Any]) -> None:
    for body in bodies:
        if not callable(body):
            raise DTypeError(f"A branch must be a function without arguments, not {body!r}.")


def _require_exclusive(tests: list[Tensor], *, has_default: bool) -> None:
    count: Any = sum(branch(test, [lambda: 0, lambda: 1]) for test in tests)
    wanted = "at most" if has_default else "exactly"
    Assert(count <= 1 if has_default else count == 1, [f"{wanted} one case must hold:", *tests])


def _choose(selector: Tensor, bodies: list[Any]) -> Any:
    _require_functions(bodies)
    result = branch(selector, bodies)
    # In a pipeline's function the results are tensors, even if the selector's value is at hand.
    return nest.map_structure(structure.as_element, result) if context.in_function() else result


def _either(test: Tensor, if_true: Any, if_false: Any, *, strict: bool) -> Any:
    """The true branch's result, if it was seen, sets the order of a dict's keys."""
    seen = []

    def true_branch() -> Any:
        seen.append(context.converted(if_true)())
        return seen[-1]

    result = _choose(test, [if_false, true_branch])
    if seen and nest.is_nested(result) and context.is_tracing():
        result = nest.pack_sequence_as(seen[0], nest.flatten(result))
    return result if strict else unpacked(result)


def unpacked(result: Any) -> Any:
    """The item of a list or tuple of one. TensorFlow unpacks it only outside functions."""
    is_single = type(result) in (list, tuple) and len(result) == 1
    in_function = context.in_function() or context.current.turns is not None
    return result[0] if is_single and not in_function else result
