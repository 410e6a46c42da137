"""Finding the names and the types of a CSV file's columns."""

from __future__ import annotations

import csv
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._base.urls import shown
from feedline._dataset.argument_types import Compression
from feedline._dataset.csv.dialect import SPACES_ADVICE, Dialect
from feedline._dataset.files import TextLineDataset

_INTEGER = re.compile(r"\s*[+-]?[0-9]{1,19}\s*")
_FLOAT = re.compile(r"\s*[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf(inity)?|nan)\s*", re.I)
# Each type holds the values of those before it.
_TYPES = (dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64, dtypes.string)
_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}


@dataclass(frozen=True)
class CsvFile:
    """A file whose first rows are read in Python."""

    path: bytes
    compression: Compression
    dialect: Dialect
    encoding: str

    def error(self, message: str) -> ShapeError:
        path = shown(os.fsdecode(self.path))
        return ShapeError(f"{path}: {message}", path=path)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The number of the last line, and the fields, of each row that is not blank."""
        lines = TextLineDataset(self.path, self.compression).as_numpy_iterator()
        reader = csv.reader(
            (
                line.decode(self.encoding, "surrogateescape").replace("\r", " ") + "\n"
                for line in lines
            ),
            delimiter=self.dialect.delimiter,
            skipinitialspace=bool(self.dialect.skip_spaces),
            quoting=csv.QUOTE_MINIMAL if self.dialect.quoting else csv.QUOTE_NONE,
        )
        try:
            yield from ((reader.line_num, row) for row in reader if not self._is_skipped(row))
        except csv.Error as error:
            raise self.error(
                f"Line {reader.line_num}: {error}. If no quote is left open, pass column_defaults."
            ) from None

    def _is_skipped(self, row: list[str]) -> bool:
        is_empty = not "".join(row).strip(" ")
        return is_empty and (len(row) < 2 or self.dialect.empty_rows == "skip")

    def header(self) -> list[str]:
        _, names = next(self.rows(), (0, []))
        if not names:
            raise self.error("The file is empty, so it has no header.")
        for other, word in _DELIMITERS.items():
            if len(names) == 1 and other != self.dialect.delimiter and other in names[0]:
                raise self.error(
                    f"The header is the one name {names[0]!r}. If {word} separate the columns, "
                    f"pass field_delim={other!r}. If that is the name, pass it in column_names."
                )
        is_spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
        if is_spaced and self.dialect.skip_spaces is None:
            raise self.error(SPACES_ADVICE)
        if re.search("[\udc80-\udcff]", "".join(names)):
            raise self.error(f"The header {names!a} is not {self.encoding}. Pass its encoding.")
        return names


def column_names(files: Sequence[CsvFile]) -> list[str]:
    names = files[0].header()
    for file in files[1:]:
        if (own := file.header()) != names:
            raise file.error(f"Its columns are {own}, but the first file's are {names}.")
    return names


def require_distinct(names: Sequence[str], file: CsvFile) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise file.error(
                f"{count} columns are named {name!r}, among {list(names)}. If the first line is a "
                "title, remove it. Otherwise pass distinct column_names."
            )


def sample_rows(
    files: Sequence[CsvFile], has_header: bool, width: int, skips_bad: bool
) -> Iterator[list[str]]:
    for file in files:
        for index, (line, row) in enumerate(file.rows()):
            if len(row) != width and not skips_bad:
                raise file.error(
                    f"Line {line} has {len(row)} fields, but there are {width} columns: "
                    f"{file.dialect.delimiter.join(row)[:200]!r}. Check field_delim, remove any "
                    "title, comment or footer, and quote the values that hold the delimiter."
                )
            if len(row) == width and (index or not has_header):
                yield row


def inferred_defaults(
    rows: Iterable[list[str]], columns: dict[str, int], missing: str
) -> list[Any]:
    """For each of those columns, the zero of the first type that holds all of its values."""
    counts: dict[str, Counter[dtypes.DType]] = {name: Counter() for name in columns}
    words: dict[str, str] = {}
    for row in rows:
        for name, column in columns.items():
            if row[column] not in ("", missing):
                dtype = _narrowest_type(row[column])
                counts[name][dtype] += 1
                if dtype is dtypes.string:
                    words.setdefault(name, row[column])
    for name, word in words.items():
        if 2 * counts[name][dtypes.string] < counts[name].total():
            raise ShapeError(
                f"The column {name!r} holds mostly numbers, but also {word[:100]!r}. Correct or "
                "remove that, pass it as na_value, or pass column_defaults to read it as strings."
            )
    types = [max(own, key=_TYPES.index, default=dtypes.string) for own in counts.values()]
    return [b"" if each is dtypes.string else np.zeros((), each._numpy) for each in types]


def _narrowest_type(text: str) -> dtypes.DType:
    if _INTEGER.fullmatch(text) and -(2**63) <= int(text) < 2**63:
        return dtypes.int32 if -(2**31) <= int(text) < 2**31 else dtypes.int64
    if not _FLOAT.fullmatch(text):
        return dtypes.string
    is_wide = float(dtypes.float32.max) < abs(float(text)) < np.inf
    return dtypes.float64 if is_wide else dtypes.float32
