"""The rows of CSV files, made of their lines."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._base.text import as_bytes
from feedline._base.urls import StorageOptions
from feedline._dataset.argument_types import Compression, Count, FileNames
from feedline._dataset.dataset import Dataset
from feedline._ops.decoders import csv_decoder
from feedline._ops.shapes import reshape
from feedline._plan.stage import Stage
from feedline._plan.stages.batch import batch
from feedline._plan.stages.concatenate import concatenate
from feedline._plan.stages.files import Lines, compression_setting, file_source
from feedline._plan.stages.interleave import interleave
from feedline._plan.stages.mapping import filtered, mapped
from feedline._plan.stages.nested import dataset_of
from feedline._plan.stages.scan import scan
from feedline._plan.stages.selection import skip
from feedline._plan.stages.tensors import from_tensor_slices, from_tensors
from feedline._plan.stages.unbatch import unbatch
from feedline._program.program import Operation
from feedline._storage.sidecars import TEXT_SIDECARS
from feedline._values.convert import convert
from feedline._values.dispatch import apply_all
from feedline._values.tensor import Tensor

_LINES_AT_ONCE = 1024


class CsvDataset(Dataset):
    """The rows of CSV files (RFC 4180), each as a tuple with a scalar for each column.

    A quoted field may hold delimiters, doubled quotes and line breaks, which are given as LF.
    Files are read as `TextLineDataset` reads them. Blank lines are left out, unless there is only
    one column, where they stand for a missing value.

    A row that does not fit raises `InvalidArgumentError`, with the file and the line.

    Args:
        filenames: As for `TextLineDataset`.
        record_defaults: For each column, the value of a missing field, which also sets the dtype:
            float32, float64, int32, int64 or string. A dtype alone makes the field required.
        compression_type: As for `TextLineDataset`.
        buffer_size: A hint, which has no effect.
        header: Whether to leave out the first row of each file.
        field_delim: The one byte between fields.
        use_quote_delim: False makes double quotes ordinary characters.
        na_value: Text that, like an empty field, stands for a missing value.
        select_cols: The indices of the columns to read, in increasing order.
        exclude_cols: The indices of the columns not to read, in place of `select_cols`.
        storage_options: As for `TFRecordDataset`.

    Raises:
        ValueError: The defaults, the delimiter or the choice of columns is not valid.

    Example:
        >>> with open("pets.csv", "w") as file:
        ...     print("name,age", "Rex,3", "Tom,", sep=chr(10), file=file)
        >>> rows = tf.data.experimental.CsvDataset("pets.csv", [tf.string, -1], header=True)
        >>> [(bytes(name), int(age)) for name, age in rows]
        [(b'Rex', 3), (b'Tom', -1)]
    """

    def __init__(
        self,
        filenames: FileNames | Dataset,
        record_defaults: Sequence[Any],
        compression_type: Compression = None,
        buffer_size: Count | None = None,
        header: bool = False,
        field_delim: str = ",",
        use_quote_delim: bool = True,
        na_value: str = "",
        select_cols: Sequence[int] | None = None,
        exclude_cols: Sequence[int] | None = None,
        *,
        storage_options: StorageOptions = None,
    ) -> None:
        fields = None if select_cols is not None else len(record_defaults)
        if exclude_cols is not None:
            select_cols, fields = _other_columns(exclude_cols, len(record_defaults), fields)
        options = field_delim, use_quote_delim, na_value, select_cols
        decode = row_decoder(record_defaults, *options, fields)
        is_single = fields == 1 or (fields is None and list(select_cols or ()) == [0])
        read = row_reader(compression_type, header, field_delim, use_quote_delim, is_single)
        rows = file_source(filenames, None, partial(_in_turn, read), TEXT_SIDECARS, storage_options)
        super().__init__(mapped(rows, decode))


def _other_columns(
    excluded: Sequence[int], count: int, fields: int | None
) -> tuple[list[int], int]:
    if fields is None:
        raise ShapeError("Give select_cols or exclude_cols, but not both.")
    gone = set(map(operator.index, excluded))
    columns = range(count + len(gone))
    if not gone.issubset(columns):
        raise ShapeError(f"exclude_cols is {sorted(gone)}, but there are {len(columns)} columns.")
    return [column for column in columns if column not in gone], len(columns)


def row_decoder(defaults: Sequence[Any], *options: Any) -> Callable[[Any], tuple[Tensor, ...]]:
    """`csv_decoder`, for defaults among which a dtype stands for a required field."""
    tensors = [convert([], each) if isinstance(each, dtypes.DType) else each for each in defaults]
    decode = csv_decoder(tensors, *options)
    return lambda rows: tuple(decode(rows))


def row_reader(
    compression: Compression, header: bool, delimiter: str, quoting: bool, keeps_blank: bool
) -> Callable[..., Stage]:
    """A function from one file's name to the text of its rows."""
    setting = compression_setting(compression)
    operation = Operation("csv_records", {"delimiter": as_bytes(delimiter)})

    def joined(path: Tensor, start: Tensor, lines: Tensor) -> Any:
        types = [(dtypes.string, ()), (dtypes.string, lines.shape), (dtypes.bool_, lines.shape)]
        start, rows, is_row = apply_all(operation, [start, lines, path], types)
        return start, (rows, is_row)

    def read(path: Tensor, access: str | None = None) -> Stage:
        rows: Stage = Lines(paths=path, compression=setting, access=access)
        if quoting:
            end = from_tensors(convert([], dtypes.string))
            batches = concatenate(batch(rows, _LINES_AT_ONCE), end)
            marked = unbatch(scan(batches, b"", partial(joined, path), fold=False))
            rows = mapped(filtered(marked, lambda _, is_row: is_row), lambda row, _: row)
        if not keeps_blank:
            rows = filtered(rows, lambda row: row != b"")
        return skip(rows, 1) if header else rows

    return read


def _in_turn(read: Callable[..., Stage], paths: Tensor, **access: Any) -> Stage:
    if paths.shape.rank == 0:
        return read(paths, **access)
    names = from_tensor_slices(reshape(paths, [-1]))
    return interleave(names, lambda path: dataset_of(read(path, **access)), 1)
