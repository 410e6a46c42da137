"""TensorFlow 1's two ways to split strings, which give sparse tensors."""

from __future__ import annotations

from typing import Any

import feedline as fl
from feedline._base.failures import ShapeError
from feedline._ops import static
from feedline._ops.string_lists import split_at_any_byte
from feedline._values.convert import convert
from feedline.compat._names.spelling import one_of


def string_split(
    source: Any,
    sep: Any = None,
    skip_empty: bool = True,
    delimiter: Any = None,
    result_type: str = "SparseTensor",
    name: str | None = None,
) -> Any:
    """The parts of each string of a vector, cut at any one of the bytes of `sep`, a space.

    An empty `sep` gives each byte. `delimiter` stands for `sep`. `result_type` can also be
    "RaggedTensor".
    """
    strings = convert(source, fl.string)
    static.with_rank(strings.shape, 1, "string_split needs a vector, such as [text]")
    cuts = one_of(sep=sep, delimiter=delimiter)
    parts = split_at_any_byte(strings, " " if cuts is None else cuts, not skip_empty)
    return _as_type(parts, result_type)


def split(
    input: Any = None,
    sep: Any = None,
    maxsplit: int = -1,
    result_type: str = "SparseTensor",
    source: Any = None,
    name: str | None = None,
) -> Any:
    """`feedline.strings.split`, as a "SparseTensor" or a "RaggedTensor". A scalar gives one row.

    `source` stands for `input`.
    """
    strings = one_of(input=input, source=source)
    if not isinstance(strings, fl.RaggedTensor):
        strings = convert(strings, fl.string)
    if strings.shape.rank == 0:
        strings = fl.expand_dims(strings, 0)
    return _as_type(fl.strings.split(strings, sep, maxsplit), result_type)


def _as_type(parts: Any, result_type: str) -> Any:
    if result_type not in ("SparseTensor", "RaggedTensor"):
        raise ShapeError(
            f"result_type must be 'SparseTensor' or 'RaggedTensor', not {result_type!r}."
        )
    return parts.to_sparse() if result_type == "SparseTensor" else parts
