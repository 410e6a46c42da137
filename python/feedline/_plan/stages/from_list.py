"""The source of a list of elements whose shapes may differ."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError
from feedline._ops.joining import concat, stack
from feedline._ops.scans import cumsum
from feedline._ops.shapes import ensure_shape, reshape, shape, size
from feedline._plan.stage import Stage
from feedline._plan.stages.concatenate import concatenate
from feedline._plan.stages.mapping import mapped
from feedline._plan.stages.numbers import number_range
from feedline._plan.stages.tensors import from_tensors
from feedline._values import structure
from feedline._values.tensor import Tensor


def from_list(elements: Sequence[Any]) -> Stage:
    if not isinstance(elements, list) or not elements:
        raise ValueError("from_list takes a list of one or more elements.")
    elements = list(map(structure.as_element, elements))
    try:
        spec = structure.common_specs(*map(structure.specs_of, elements))
    except (TypeError, ValueError) as error:
        raise DTypeError(f"The elements differ in more than shape. {error}") from None
    types = structure.component_types(spec)
    if any(dtype is dtypes.variant for dtype, _ in types):  # datasets have no items to join
        return reduce(concatenate, map(from_tensors, elements))
    columns = zip(*(structure.to_components(spec, each) for each in elements), strict=True)
    readers = [
        (_end_to_end(column), _end_to_end([shape(each, dtypes.int64) for each in column]), known)
        for column, (_, known) in zip(columns, types, strict=True)
    ]

    def element(at: Tensor) -> Any:
        parts = [
            ensure_shape(reshape(items(at), sizes(at)), known) for items, sizes, known in readers
        ]
        return structure.from_components(spec, parts)

    return mapped(number_range(len(elements)), element)


def _end_to_end(tensors: Sequence[Tensor]) -> Callable[[Tensor], Tensor]:
    """Keeps all their items in one vector. The function gives those of one of them."""
    items = concat([reshape(each, [-1]) for each in tensors], 0)
    bounds = cumsum(stack([0, *(size(each, dtypes.int64) for each in tensors)]))
    return lambda at: items[bounds[at] : bounds[at + 1]]
