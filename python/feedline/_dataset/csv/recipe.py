"""From CSV files to batches of named columns in one call."""

from __future__ import annotations

import operator
import os
from collections import OrderedDict
from collections.abc import Sequence
from itertools import islice
from typing import Any

from feedline._base.failures import ShapeError
from feedline._dataset.argument_types import Compression, FileNames, Integer
from feedline._dataset.csv import columns
from feedline._dataset.csv.dialect import Dialect, EmptyRows
from feedline._dataset.csv.records import has_later_text, row_decoder, row_reader
from feedline._dataset.dataset import Dataset
from feedline._storage.files import match_files


def make_csv_dataset(
    file_pattern: FileNames,
    batch_size: Integer,
    column_names: Sequence[str] | None = None,
    column_defaults: Sequence[Any] | None = None,
    label_name: str | None = None,
    select_columns: Sequence[str | int] | None = None,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    header: bool = True,
    num_epochs: Integer | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: Integer = 10000,
    shuffle_seed: Integer | None = None,
    prefetch_buffer_size: Integer | None = None,
    num_parallel_reads: Integer | None = None,
    sloppy: bool = False,
    num_rows_for_inference: int | None = 100,
    compression_type: Compression = None,
    ignore_errors: bool = False,
    encoding: str = "utf-8",
    *,
    skip_spaces: bool | None = None,
    empty_rows: EmptyRows = "error",
) -> Dataset:
    """Builds a whole pipeline, which gives batches of CSV rows as dicts of columns.

    Rows are read as `CsvDataset` reads them.

    Args:
        file_pattern: A glob pattern, or several.
        batch_size: The number of rows in a batch.
        column_names: The names of all columns. By default they are those in the header.
        column_defaults: For each selected column, as `record_defaults` of `CsvDataset`. By default
            each gets the first of int32, int64, float32, float64 and string that fits its first
            rows, and a missing value becomes 0 or `b""`.
        label_name: The name of a column. With it, each element is a pair of the other columns and
            that one.
        select_columns: The names or indices of the columns to read. They come in the file's order.
        field_delim: The one byte between fields.
        use_quote_delim: False makes double quotes ordinary characters.
        na_value: Text that, like an empty field, stands for a missing value.
        header: Whether the first row of each file holds the names.
        num_epochs: The number of epochs. By default there is no end, and all batches are full.
        shuffle: Whether to shuffle the files and the rows.
        shuffle_buffer_size: How many rows the shuffle's buffer holds.
        shuffle_seed: The seed of both shuffles.
        prefetch_buffer_size: A hint, which has no effect.
        num_parallel_reads: Take turns among this many files, one row from each.
        sloppy: A hint, which has no effect.
        num_rows_for_inference: How many rows decide the types, or None for all.
        compression_type: As for `TextLineDataset`.
        ignore_errors: Whether to leave out bad rows, as `Dataset.ignore_errors` does.
        encoding: That of the header. Strings in the rows are given as the bytes that they are.
        skip_spaces: As for `CsvDataset`.
        empty_rows: As for `CsvDataset`.

    Raises:
        InvalidArgumentError: No file matches.
        ValueError: The headers differ or repeat a name, a name is not among the columns, or one of
            the first rows has another number of fields.

    Example:
        >>> with open("pets.csv", "w") as file:
        ...     print("age,weight", "3,9.5", "1,4", sep=chr(10), file=file)
        >>> pets = tf.data.experimental.make_csv_dataset("pets.csv", 2, shuffle=False)
        >>> {name: column.tolist() for name, column in next(iter(pets)).items()}
        {'age': [3, 1], 'weight': [9.5, 4.0]}
    """
    dialect = Dialect(field_delim, use_quote_delim, skip_spaces, empty_rows)
    if column_names is None and not header:
        raise ShapeError("Without a header, give column_names.")
    paths = list(map(os.fsencode, match_files(file_pattern, None)))
    files = [columns.CsvFile(path, compression_type, dialect, encoding) for path in paths]
    names = columns.column_names(files) if column_names is None else list(column_names)
    chosen = _chosen_columns(names, select_columns)
    keys = [names[column] for column in chosen]
    columns.require_distinct(keys, files[0])
    if label_name is not None and label_name not in keys:
        raise ShapeError(f"label_name {label_name!r} is none of the columns {keys}.")
    if column_defaults is None:
        sample = columns.sample_rows(files, header, len(names), ignore_errors)
        first = islice(sample, num_rows_for_inference)
        places = dict(zip(keys, chosen, strict=True))
        column_defaults = columns.inferred_defaults(first, places, na_value)
    decode = row_decoder(column_defaults, dialect, na_value, chosen, len(names))
    doubts_spaces = skip_spaces is None and has_later_text(column_defaults, chosen)
    read = row_reader(compression_type, header, dialect, len(names) == 1, doubts_spaces)

    def named(*values: Any) -> Any:
        features = OrderedDict(zip(keys, values, strict=True))
        return features if label_name is None else (features, features.pop(label_name))

    sources = Dataset.from_tensor_slices(paths)
    if shuffle:
        sources = sources.shuffle(len(paths), shuffle_seed)
    rows = sources.interleave(lambda path: Dataset(read(path)), num_parallel_reads or 1).map(decode)
    if ignore_errors:
        rows = rows.ignore_errors()
    if shuffle:
        rows = rows.shuffle(shuffle_buffer_size, shuffle_seed)
    if num_epochs != 1:
        rows = rows.repeat(num_epochs)
    return rows.batch(batch_size, num_epochs is None).map(named)


def _chosen_columns(names: list[str], wanted: Sequence[str | int] | None) -> list[int]:
    if wanted is None:
        return list(range(len(names)))
    for each in wanted:
        if each not in (names if isinstance(each, str) else range(len(names))):
            raise ShapeError(f"select_columns has {each!r}, but the columns are {names}.")
    return sorted(names.index(x) if isinstance(x, str) else operator.index(x) for x in wanted)
