"""Tensors written into a template."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._base.text import as_bytes
from feedline._ops.broadcasting import BOOL, REAL, STRING, require
from feedline._ops.casts import cast
from feedline._ops.logic import where
from feedline._ops.ragged.conversions import with_ragged_rank
from feedline._ops.static import known_rank
from feedline._ops.string_lists import join, reduce_join
from feedline._ops.string_numbers import as_string
from feedline._ops.strings import regex_replace
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.ragged import RaggedTensor
from feedline._values.tensor import TENSORS, Tensor

_WRITTEN_AS = {"b": dtypes.int64, "i": dtypes.int64, "u": dtypes.uint64, "f": dtypes.float32}


def format(
    template: str | bytes,
    inputs: Any,
    placeholder: str | bytes = "{}",
    summarize: int = 3,
    name: str | None = None,
) -> Tensor:
    """One string, in which each placeholder of a template is replaced by a whole tensor.

    Strings appear in quotes. To build a file name or a prompt, use `join` and `as_string`.

    Args:
        template: Text with a placeholder for each input.
        inputs: A list of dense or ragged tensors, or one such tensor.
        placeholder: The text that marks where an input goes.
        summarize: How many entries to show at each end of an axis, or -1 for all.

    Raises:
        ValueError: If there are not as many placeholders as inputs.

    Example:
        >>> tf.strings.format("{} of {}", (tf.constant(2), tf.range(9))).numpy()
        b'2 of [0 1 2 ... 6 7 8]'
    """
    values: list[Any] = [inputs] if isinstance(inputs, (*TENSORS, RaggedTensor)) else list(inputs)
    first, *texts = as_bytes(template).split(as_bytes(placeholder))
    if len(texts) != len(values):
        raise ShapeError(f"The template has {len(texts)} placeholders, for {len(values)} inputs.")
    parts: list[Any] = [first]
    for value, text in zip(values, texts, strict=True):
        write = _ragged_summary if isinstance(value, RaggedTensor) else _dense_summary
        parts += [write(value, operator.index(summarize)), text]
    result: Tensor = join(parts)
    return result


def _dense_summary(value: Any, edge: int) -> Tensor:
    tensor = convert(value)
    require("format", tensor.dtype, BOOL + REAL + STRING)
    if tensor.dtype not in (dtypes.float64, dtypes.string):
        tensor = cast(tensor, _WRITTEN_AS[tensor.dtype._kind])
    return apply("summarise", [tensor], dtypes.string, (), can_fail=False, edge=edge)


def _ragged_summary(value: RaggedTensor, edge: int) -> Any:
    """As Python writes nested lists."""
    if value.dtype is dtypes.string:
        text = join(["'", regex_replace(value, r"['\\]", r"\\\0"), "'"])
    else:
        text = as_string(value)
    text = with_ragged_rank(text, known_rank(value) - 1, dtypes.int64)[None]
    items = text.flat_values
    for splits in reversed(text.nested_row_splits):
        rows = RaggedTensor.from_row_splits(items, splits, validate=False)
        items = reduce_join(rows, 1, separator=", ")
        if edge > 0:
            ends = [reduce_join(rows[:, at], 1, False, ", ") for at in np.s_[:edge, -edge:]]
            items = where(rows.row_lengths() > 2 * edge, join(ends, ", ..., "), items)
        items = join(["[", items, "]"])
    return items[0]
