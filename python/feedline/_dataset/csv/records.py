"""The rows of CSV files, made of their lines."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._base.text import as_bytes
from feedline._base.urls import StorageOptions
from feedline._dataset.argument_types import Compression, Count, FileNames
from feedline._dataset.csv.dialect import Dialect, EmptyRows
from feedline._dataset.dataset import Dataset
from feedline._ops.casts import cast
from feedline._ops.creation import fill
from feedline._ops.decoders import csv_decoder
from feedline._ops.reductions import reduce_any, reduce_sum
from feedline._ops.scans import cumsum
from feedline._ops.shapes import reshape, shape
from feedline._ops.strings import regex_full_match
from feedline._plan.stage import Stage
from feedline._plan.stages.batch import batch
from feedline._plan.stages.concatenate import concatenate
from feedline._plan.stages.files import Lines, compression_setting, file_source
from feedline._plan.stages.interleave import interleave
from feedline._plan.stages.mapping import filtered, mapped
from feedline._plan.stages.nested import dataset_of
from feedline._plan.stages.scan import scan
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
        skip_spaces: Whether to leave out the spaces after each delimiter. By default, a file whose
            first row has a space after every delimiter is refused if that would change any text.
        empty_rows: What to do with a row that has only delimiters, as spreadsheets leave them:
            raise an "error", "skip" it, or "keep" it as a row of missing values.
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
        skip_spaces: bool | None = None,
        empty_rows: EmptyRows = "error",
        storage_options: StorageOptions = None,
    ) -> None:
        fields = None if select_cols is not None else len(record_defaults)
        if exclude_cols is not None:
            select_cols, fields = _other_columns(exclude_cols, len(record_defaults), fields)
        dialect = Dialect(field_delim, use_quote_delim, skip_spaces, empty_rows)
        decode = row_decoder(record_defaults, dialect, na_value, select_cols, fields)
        is_single = fields == 1 or (fields is None and list(select_cols or ()) == [0])
        doubts_spaces = skip_spaces is None and has_later_text(record_defaults, select_cols)
        read = row_reader(compression_type, header, dialect, is_single, doubts_spaces)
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


def _as_tensors(defaults: Sequence[Any]) -> list[Tensor]:
    """A dtype stands for a required field."""
    return [convert([], x) if isinstance(x, dtypes.DType) else convert(x) for x in defaults]


def has_later_text(defaults: Sequence[Any], columns: Sequence[int] | None) -> bool:
    """Whether a column that follows a delimiter is read as strings."""
    pairs = zip(
        itertools.count() if columns is None else columns, _as_tensors(defaults), strict=False
    )
    return any(column > 0 and default.dtype is dtypes.string for column, default in pairs)


def row_decoder(
    defaults: Sequence[Any], dialect: Dialect, *options: Any
) -> Callable[[Any], tuple[Tensor, ...]]:
    """`csv_decoder`, which gives a tuple."""
    decode = csv_decoder(
        _as_tensors(defaults),
        dialect.delimiter,
        dialect.quoting,
        *options,
        skips_spaces=bool(dialect.skip_spaces),
        refuses_empty=dialect.empty_rows == "error",
    )
    return lambda rows: tuple(decode(rows))


def row_reader(
    compression: Compression, header: bool, dialect: Dialect, keeps_blank: bool, doubts_spaces: bool
) -> Callable[..., Stage]:
    """A function from one file's name to the text of its rows."""
    setting = compression_setting(compression)
    attrs = {"delimiter": as_bytes(dialect.delimiter), "skips_spaces": bool(dialect.skip_spaces)}
    join = Operation("csv_records", attrs)
    refusals = dialect.refusals(doubts_spaces)
    unwanted = [] if keeps_blank else [" *"]
    unwanted += [dialect.empty_row] * (dialect.empty_rows == "skip")

    def marked(path: Tensor, state: Any, lines: Tensor) -> Any:
        """For each line: a row, whether to give it, and which refusals apply to the file.

        `skip` hides errors, so the header is left out here, and all lines of a refused file fail.
        """
        start, is_first, rows_before, refused = state
        rows, is_row = lines, fill(shape(lines), True)
        if dialect.quoting:
            types = [(dtypes.string, ()), (dtypes.string, lines.shape), (dtypes.bool_, lines.shape)]
            start, rows, is_row = apply_all(join, [start, lines, path], types)
        if unwanted:
            is_row &= ~regex_full_match(rows, "|".join(unwanted))
        if header:
            counts = cast(is_row, dtypes.int64)
            is_row &= rows_before + cumsum(counts) > 1
            rows_before += reduce_sum(counts)
        refused = tuple(
            was | (is_first & reduce_any(regex_full_match(lines[:1], pattern)))
            for was, pattern in zip(refused, refusals, strict=True)
        )
        marks = [fill(shape(lines), each) for each in refused]
        return (start, False, rows_before, refused), (
            rows,
            reduce(operator.or_, marks, is_row),
            *marks,
        )

    def checked(path: Tensor, row: Tensor, _: Tensor, *marks: Tensor) -> Tensor:
        for mark, reason in zip(marks, refusals.values(), strict=True):
            refuse = Operation("csv_refuse_file", {"reason": reason}, effect=True)
            apply_all(refuse, [mark, path], [])
        return row

    def read(path: Tensor, access: str | None = None) -> Stage:
        lines = Lines(paths=path, compression=setting, access=access)
        batches = concatenate(
            batch(lines, _LINES_AT_ONCE), from_tensors(convert([], dtypes.string))
        )
        state = (b"", True, convert(0, dtypes.int64), (False,) * len(refusals))
        rows = unbatch(scan(batches, state, partial(marked, path), fold=False))
        return mapped(filtered(rows, lambda _, is_row, *__: is_row), partial(checked, path))

    return read


def _in_turn(read: Callable[..., Stage], paths: Tensor, **access: Any) -> Stage:
    if paths.shape.rank == 0:
        return read(paths, **access)
    names = from_tensor_slices(reshape(paths, [-1]))
    return interleave(names, lambda path: dataset_of(read(path, **access)), 1)
