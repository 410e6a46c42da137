"""Sums of products over named axes, which are rearranged into products of matrices."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Sequence
from string import ascii_letters
from typing import Any, NamedTuple

import numpy as np

from feedline._base.failures import DTypeError, ShapeError
from feedline._ops import shapes, static
from feedline._ops.assertions import require_known
from feedline._ops.broadcasting import NUMBER, require
from feedline._ops.joining import unstack
from feedline._ops.linear import matmul
from feedline._ops.rearranging import transpose
from feedline._ops.reductions import reduce_sum
from feedline._values.convert import convert_alike
from feedline._values.tensor import Tensor

_TERM = r"[a-zA-Z]*(?:\.\.\.)?[a-zA-Z]*"
_EQUATION = re.compile(rf"({_TERM}(?:,{_TERM})*)(?:->({_TERM}))?")
# What a size that varies is taken to be, when choosing the order of the products.
_TYPICAL_SIZE = 100


class _Term(NamedTuple):
    """A tensor, with a letter for each axis."""

    tensor: Tensor
    axes: str

    def sizes(self, axes: str) -> list[Tensor]:
        sizes = unstack(shapes.shape(self.tensor))
        return [sizes[self.axes.index(axis)] for axis in axes]

    def arranged(self, axes: str) -> Tensor:
        order = [self.axes.index(axis) for axis in axes]
        return self.tensor if axes == self.axes else transpose(self.tensor, order)

    def grouped(self, *groups: str) -> Tensor:
        """With one axis for each group of axes. An empty group gives an axis of size 1."""
        sizes = [math.prod(self.sizes(group)) for group in groups]
        return shapes.reshape(self.arranged("".join(groups)), sizes)


def einsum(equation: str, *inputs: Any, **kwargs: Any) -> Tensor:
    """Multiplies tensors, and sums over the axes that the result does not name.

    Args:
        equation: A letter for each axis of each input, and after "->" for those of the result.
            "..." stands for any other axes, which broadcast. Without "->", the result has the
            letters that appear once, in alphabetical order.
        *inputs: Tensors of numbers, of one dtype and of known ranks.
        **kwargs: `optimize` is "greedy" or "optimal", and chooses the order of the products.

    Raises:
        ValueError: If the equation is malformed, or does not fit the shapes.

    Example:
        >>> tf.einsum("ij,j->i", [[1, 2], [3, 4]], [1, 10]).numpy().tolist()
        [21, 43]
    """
    if unknown := kwargs.keys() - {"name", "optimize"}:
        raise DTypeError(f"einsum has no argument {unknown.pop()!r}.")
    if not inputs:
        raise ShapeError("einsum needs at least one tensor.")
    tensors = convert_alike(*inputs)
    require("einsum", tensors[0].dtype, NUMBER)
    terms, result, loose = _parse(equation, tensors)
    terms = [_without_repeats(term) for term in terms]
    for places in _order_of_products(terms, result, kwargs.get("optimize", "greedy")):
        waiting = [terms.pop(place) for place in sorted(places, reverse=True)]
        total = waiting.pop()
        while waiting:
            factor = waiting.pop()
            needed = result + "".join(term.axes for term in terms + waiting)
            total = _product(total, factor, needed, loose)
        terms.append(total)
    return _summed(terms[0], result).arranged(result)


def tensordot(a: Any, b: Any, axes: Any, name: str | None = None) -> Tensor:
    """Sums the products over pairs of axes. The result has the other axes of `a`, and then of `b`.

    Args:
        a: A tensor of numbers, of a known rank.
        b: Another, of the same dtype.
        axes: A number n pairs the last n axes of `a` with the first n of `b`. Otherwise this holds
            the axis or axes of `a`, and then those of `b`.

    Raises:
        ValueError: If paired axes differ in size.

    Example:
        >>> tf.tensordot([[1, 2], [3, 4]], [1, 10], 1).numpy().tolist()
        [21, 43]
    """
    a, b = convert_alike(a, b)
    a_rank, b_rank = static.known_rank(a), static.known_rank(b)
    if not isinstance(axes, (list, tuple)) and np.ndim(axes) == 0:
        count = operator.index(axes)
        if not 0 <= count <= min(a_rank, b_rank):
            raise ShapeError(f"Cannot pair {count} axes of the shapes {a.shape} and {b.shape}.")
        axes = [range(a_rank - count, a_rank), range(count)]
    of_a, of_b = (np.ravel(each).tolist() for each in axes)
    if len(static.distinct_axes(of_a, a_rank)) != len(static.distinct_axes(of_b, b_rank)):
        raise ShapeError(f"axes must name equally many axes of both tensors, unlike {axes}.")
    left, right = ascii_letters[:a_rank], list(ascii_letters[a_rank : a_rank + b_rank])
    for in_a, in_b in zip(of_a, of_b, strict=True):
        right[in_b] = left[in_a]
    result = "".join(axis for axis in [*left, *right] if (axis in left) != (axis in right))
    return _product(_Term(a, left), _Term(b, "".join(right)), result, "").tensor


def _among(axes: str, others: str, wanted: bool = True) -> str:
    return "".join(axis for axis in axes if (axis in others) == wanted)


def _parse(equation: str, tensors: Sequence[Tensor]) -> tuple[list[_Term], str, str]:
    """The terms, the result's axes, and the letters that now stand for "..."."""
    found = _EQUATION.fullmatch(equation.replace(" ", ""))
    written = found[1].split(",") if found else []
    if found is None or len(written) != len(tensors):
        raise ShapeError(f"{equation!r} is no einsum equation for {len(tensors)} tensor(s).")
    spare, terms, loose = _among(ascii_letters, equation, False), [], ""
    for axes, tensor in zip(written, tensors, strict=True):
        unnamed = static.known_rank(tensor) - len(axes.replace("...", ""))
        if unnamed < 0 or (unnamed and "..." not in axes):
            raise ShapeError(f"The axes {axes!r} do not fit the shape {tensor.shape}.")
        own = spare[len(spare) - unnamed :]
        terms.append(_Term(tensor, axes.replace("...", own)))
        loose = max(loose, own, key=len)
    named = _among(found[1], ascii_letters)
    once = "".join(sorted(axis for axis in named if named.count(axis) == 1))
    result = ("..." + once if found[2] is None else found[2]).replace("...", loose)
    if len(set(result)) < len(result) or not set(loose) <= set(result) <= set(named + loose):
        raise ShapeError(f"The result of {equation!r} must name axes of the inputs, each once.")
    return terms, result, loose


def _order_of_products(terms: list[_Term], result: str, search: str) -> list[Any]:
    """The positions of the terms that each step takes from the list. It appends their product."""
    static.require_choice(
        "optimize", search, ("greedy", "optimal", "auto", "branch-2", "branch-all")
    )
    if len(terms) < 3:
        return [range(len(terms))]
    sizes = {
        axis: size or _TYPICAL_SIZE
        for term in terms
        for axis, size in zip(term.axes, term.tensor.shape, strict=True)
    }
    models = [np.broadcast_to(0, [sizes[axis] for axis in term.axes]) for term in terms]
    equation = ",".join(term.axes for term in terms) + "->" + result
    method: Any = "optimal" if search == "optimal" else "greedy"
    return np.einsum_path(equation, *models, optimize=method)[0][1:]


def _without_repeats(term: _Term) -> _Term:
    """Takes the diagonal of the axes that share a letter."""
    for axis in term.axes:
        if term.axes.count(axis) > 1:
            term = _Term(term.tensor, term.axes.replace(axis, "1", 1).replace(axis, "2", 1))
            height, width = term.sizes("12")
            _require_equal(axis, height, width)
            others = _among(term.axes, "12", False)
            term = _Term(term.grouped(*others, "12")[..., :: width + 1], others + axis)
    return term


def _require_equal(axis: str, size: Tensor, other: Tensor) -> None:
    require_known(size == other, [f"The axis {axis!r} has both the sizes", size, "and", other])


def _summed(term: _Term, needed: str) -> _Term:
    others = [at for at, axis in enumerate(term.axes) if axis not in needed]
    return _Term(reduce_sum(term.tensor, others), _among(term.axes, needed)) if others else term


def _product(left: _Term, right: _Term, needed: str, loose: str) -> _Term:
    """Sums over the axes that are not `needed`. Only the `loose` ones may broadcast."""
    left, right = _summed(left, needed + right.axes), _summed(right, needed + left.axes)
    shared = _among(left.axes, right.axes)
    for axis in _among(shared, loose, False):
        _require_equal(axis, *left.sizes(axis), *right.sizes(axis))
    batch, inner = _among(shared, needed), _among(shared, needed, False)
    rows, columns = _among(left.axes, shared, False), _among(right.axes, shared, False)
    if inner:
        product = matmul(left.grouped(*batch, rows, inner), right.grouped(*batch, inner, columns))
    else:
        product = left.grouped(*batch, rows, "") * right.grouped(*batch, "", columns)
    sizes = [*unstack(shapes.shape(product))[:-2], *left.sizes(rows), *right.sizes(columns)]
    return _Term(shapes.reshape(product, sizes), batch + rows + columns)
