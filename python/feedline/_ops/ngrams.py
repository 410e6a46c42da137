"""Runs of neighbouring words."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.text import as_bytes
from feedline._ops import shapes, static
from feedline._ops.joining import concat
from feedline._ops.reductions import reduce_max
from feedline._program.program import Operation
from feedline._values.convert import convert
from feedline._values.dispatch import apply_all
from feedline._values.ragged import RaggedTensor, with_splits

_MOST_WORDS = 2**20


def ngrams(
    data: Any,
    ngram_width: Any,
    separator: str | bytes = " ",
    pad_values: Any = None,
    padding_width: int | None = None,
    preserve_short_sequences: bool = False,
    name: str | None = None,
) -> Any:
    """Joins each run of neighbouring strings along the last axis.

    Args:
        data: A dense or ragged tensor of strings.
        ngram_width: The length of a run. With a list, the runs of each length follow each other.
        separator: What goes between the strings of a run.
        pad_values: A string, or a pair for the left and the right, with which each row is padded.
        padding_width: How many of those go on each side. The most, which is also the default, is
            one less than the run's length.
        preserve_short_sequences: A row that is too short for any run, but not empty, gives one.

    Raises:
        TypeError: If `pad_values` is not a string or a pair.
        ValueError: If a width is not positive, or `padding_width` comes without `pad_values`.

    Example:
        >>> tf.strings.ngrams(["a", "b", "c"], 2).numpy().tolist()
        [b'a b', b'b c']
    """
    if isinstance(data, RaggedTensor) and data.values.shape.rank != 1:
        options = separator, pad_values, padding_width, preserve_short_sequences
        return data.with_values(ngrams(data.values, ngram_width, *options))
    widths = [_width("ngram_width", each) for each in np.ravel(ngram_width)]
    attrs = {
        "widths": widths,
        "separator": as_bytes(separator),
        "keep_short": bool(preserve_short_sequences),
        **_padding(pad_values, padding_width, widths),
    }
    words, *splits = data._components() if isinstance(data, RaggedTensor) else [data]
    words = convert(words, dtypes.string)
    if static.known_rank(words) == 0:
        raise ShapeError("ngrams takes lists of strings, not a scalar. Split it first.")
    types = [(dtypes.string, [None]), (dtypes.int64, splits[0].shape if splits else [None])]
    grams, new_splits = apply_all(Operation("ngrams", attrs), [words, *splits], types)
    if splits:
        return with_splits(grams, new_splits).with_row_splits_dtype(splits[0].dtype)
    if words.shape.rank == 1:
        return grams
    outer = shapes.shape(words, dtypes.int64)[:-1]
    return shapes.reshape(grams, concat([outer, [reduce_max(new_splits[:2])]], 0))


def _width(what: str, value: Any) -> int:
    if not 0 < operator.index(value) <= _MOST_WORDS:
        raise ShapeError(f"{what} must be from 1 to {_MOST_WORDS}, not {value}.")
    return int(value)


def _padding(values: Any, width: int | None, widths: list[int]) -> dict[str, Any]:
    if values is None:
        if width is not None:
            raise ShapeError("padding_width needs pad_values.")
        return {"left": b"", "right": b"", "padding": 0}
    pair = (values, values) if isinstance(values, (str, bytes)) else tuple(values)
    if len(pair) != 2:
        raise DTypeError(f"pad_values must be a string or a pair of strings, not {values!r}.")
    padding = max(widths, default=1) - 1 if width is None else _width("padding_width", width)
    return {"left": as_bytes(pair[0]), "right": as_bytes(pair[1]), "padding": padding}
