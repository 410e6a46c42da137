"""Where a table's keys and values come from."""

from __future__ import annotations

import operator
import os
from typing import Any

import numpy as np

from feedline._base import dtypes, errors
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.namespace import plain_repr
from feedline._base.text import as_bytes
from feedline._base.urls import shown
from feedline._ops.string_arguments import one_string
from feedline._values.convert import convert
from feedline._values.dispatch import run_now
from feedline._values.tensor import Array


class KeysAndValues:
    _key_dtype: DType
    _value_dtype: DType

    @property
    def key_dtype(self) -> DType:
        """The type of the keys."""
        return self._key_dtype

    @property
    def value_dtype(self) -> DType:
        """The type of the values."""
        return self._value_dtype


class Initializer(KeysAndValues):
    __repr__ = plain_repr

    def _contents(self) -> tuple[Array, Array]:
        """Keys and values, in vectors that nothing will change."""
        raise NotImplementedError


class KeyValueTensorInitializer(Initializer):
    """The contents of a table, from keys and values in memory.

    Args:
        keys: A vector of strings or integers.
        values: The value for each key.
        key_dtype: The dtype to which Python keys are converted.
        value_dtype: The dtype to which Python values are converted.

    Raises:
        ValueError: If keys and values differ in shape.
    """

    def __init__(
        self,
        keys: Any,
        values: Any,
        key_dtype: Any = None,
        value_dtype: Any = None,
        name: str | None = None,
    ) -> None:
        keys = convert(keys, None if key_dtype is None else dtypes.as_dtype(key_dtype))
        values = convert(values, None if value_dtype is None else dtypes.as_dtype(value_dtype))
        self._key_dtype, self._value_dtype = keys.dtype, values.dtype
        self._keys, self._values = np.array(keys), np.array(values)
        if self._keys.shape != self._values.shape:
            raise ShapeError(f"The keys have the shape {keys.shape}, the values {values.shape}.")

    def _contents(self) -> tuple[Array, Array]:
        return self._keys.ravel(), self._values.ravel()


class TextFileIndex:
    """What `TextFileInitializer` can take from a line, other than a column."""

    WHOLE_LINE = -2
    LINE_NUMBER = -1


class TextFileInitializer(Initializer):
    """A table's contents, from a text file with an entry on each line.

    The file is read when the table is made, as `TextLineDataset` would read it.

    Args:
        filename: A local file, without blank lines.
        key_dtype: string, int32 or int64.
        key_index: The keys' column, counting from 0, or a `TextFileIndex`. Line numbers count from
            0 too, and are int64.
        value_dtype: The type of the values.
        value_index: As `key_index`, for the values.
        vocab_size: Read only this many lines. The file must have them.
        delimiter: The one byte between columns.
        value_index_offset: Is added to line numbers and, as in TensorFlow, to int32 columns.

    Raises:
        TypeError: If line numbers are asked for in another dtype than int64.
        ValueError: If an index, `vocab_size` or `delimiter` is not valid.
    """

    def __init__(
        self,
        filename: Any,
        key_dtype: Any,
        key_index: int,
        value_dtype: Any,
        value_index: int,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str | None = None,
        value_index_offset: int = 0,
    ) -> None:
        self._filename = one_string(filename, "filename")
        self._key_dtype, self._value_dtype = map(dtypes.as_dtype, (key_dtype, value_dtype))
        self._key_index = _checked_index("key", key_index, self._key_dtype)
        self._value_index = _checked_index("value", value_index, self._value_dtype)
        if vocab_size is not None and vocab_size < 1:
            raise ShapeError(f"vocab_size must be at least 1, not {vocab_size}.")
        self._vocab_size = vocab_size
        self._delimiter = as_bytes(delimiter)
        if len(self._delimiter) != 1:
            raise ShapeError(f"delimiter must be one byte, not {delimiter!r}.")
        self._offset = operator.index(value_index_offset)

    def _contents(self) -> tuple[Array, Array]:
        lines = run_now("read_lines", [self._filename])[0].numpy()[: self._vocab_size].tolist()
        if not lines:
            raise self._error("The file is empty.")
        if len(lines) < (self._vocab_size or 0):
            raise self._error(f"The file has {len(lines)} lines, not {self._vocab_size}.")
        if b"" in lines:
            raise self._error(f"Line {lines.index(b'') + 1} is blank. Remove it.")
        keys = self._column(lines, self._key_index, self._key_dtype)
        return keys, self._column(lines, self._value_index, self._value_dtype)

    def _column(self, lines: list[bytes], index: int, dtype: DType) -> Array:
        if index == TextFileIndex.LINE_NUMBER:
            return np.arange(len(lines), dtype=np.int64) + self._offset
        if index != TextFileIndex.WHOLE_LINE:
            lines = [self._field(line, number, index) for number, line in enumerate(lines, 1)]
        strings = convert(lines, dtypes.string)
        if dtype is dtypes.string:
            return np.asarray(strings)
        try:
            numbers = np.asarray(run_now("string_to_number", [strings], dtype=dtype)[0])
        except errors.InvalidArgumentError as error:
            raise self._error(error.message) from None
        return numbers + np.int32(self._offset) if dtype is dtypes.int32 else numbers

    def _field(self, line: bytes, number: int, index: int) -> bytes:
        fields = line.split(self._delimiter)
        if index >= len(fields):
            raise self._error(
                f"Line {number} has no column {index} when it is cut at "
                f"{self._delimiter.decode('latin-1')!r}: {line[:200].decode(errors='replace')!r}."
            )
        return fields[index]

    def _error(self, message: str) -> errors.InvalidArgumentError:
        path = shown(os.fsdecode(self._filename.numpy()))
        return errors.InvalidArgumentError(f"{path}: {message}", path=path)


def _checked_index(role: str, index: int, dtype: DType) -> int:
    if operator.index(index) < TextFileIndex.WHOLE_LINE:
        raise ShapeError(f"{role}_index must be a column or a TextFileIndex, not {index}.")
    if index == TextFileIndex.LINE_NUMBER and dtype is not dtypes.int64:
        raise DTypeError(f"Line numbers are int64, but {role}_dtype is {dtype.name}.")
    return index
