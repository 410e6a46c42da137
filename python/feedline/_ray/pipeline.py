"""The native pipeline that each task runs on its parts."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from feedline._base import dtypes, errors
from feedline._base.failures import DTypeError, ShapeError
from feedline._dataset.dataset import Dataset
from feedline._dataset.files import TFRecordDataset
from feedline._dataset.probing import first_elements
from feedline._io.reading import read
from feedline._ops.parsing.features import RaggedFeature, VarLenFeature
from feedline._plan.first_release import element_keyed
from feedline._plan.stages import Records, Stage
from feedline._ray.splitting import Part
from feedline._ray.to_arrow import Tables
from feedline._values.convert import convert

# Of a batch's records and results together.
_BATCH_BYTES = 8 << 20
_LONGEST_BATCH = 8192
_SAMPLE = 16
_UNSAMPLED_BATCH = 64
_HEADER_BYTES = 12


def rows_of(
    paths: list[str],
    features: Any,
    function: Callable[..., Any] | None,
    raw: bool,
    compression: Any,
) -> Dataset:
    """The pipeline as it would be written for one machine, which gives a dict for each record."""
    if raw:
        if features is not None:
            raise ShapeError("raw=True parses nothing, so it takes no features.")
        return TFRecordDataset(paths, compression).map(function or _named)
    if function is not None:
        return read(paths, features, compression_type=compression).map(function)
    rows = read(paths, _without_sparse(features), compression_type=compression)
    return rows.map(_merged) if isinstance(rows.element_spec, tuple) else rows


def _named(record: Any) -> dict[str, Any]:
    return {"record": record}


def _merged(context: dict[str, Any], lists: dict[str, Any]) -> dict[str, Any]:
    if both := sorted(context.keys() & lists.keys()):
        raise DTypeError(
            f"{both[0]!r} names both a feature of the context and a feature list. Pass a map "
            "function that gives the two different names."
        )
    return context | lists


def _without_sparse(features: Any) -> Any:
    if isinstance(features, (tuple, list)):
        return [_without_sparse(each) for each in features]
    if not isinstance(features, Mapping):
        return features
    return {
        key: RaggedFeature(each.dtype) if isinstance(each, VarLenFeature) else each
        for key, each in features.items()
    }


class Pipeline:
    """Makes Arrow tables of any parts of the files of `rows`. It is traced once, and pickled.

    Attributes:
        growth: About how many bytes of table a byte of records gives.
    """

    def __init__(self, rows: Dataset, ignore_errors: bool) -> None:
        if rows._node.only_fails:
            first_elements(rows._node)()  # If the function fails, its own error says most.
            raise errors.InvalidArgumentError(
                "The columns are not known: map runs in Python, and there is no record to try."
            )
        self._tables = Tables(rows.element_spec)
        columns = rows.map(self._tables.columns_of)
        record_bytes, row_bytes = self._sample(columns._node)
        self.growth = row_bytes / record_bytes if record_bytes else 1.0
        length = _BATCH_BYTES // (record_bytes + row_bytes) if record_bytes else _UNSAMPLED_BATCH
        if ignore_errors:
            columns = columns.ignore_errors(log_warning=True)
        batches = self._tables.batches(columns, min(max(int(length), 1), _LONGEST_BATCH))
        # Every task gets a copy, so it lists no files. Calls that each task numbered from 0
        # would give all tasks the same draws.
        self._plan = _reading(element_keyed(batches._node), [])
        self.schema: pa.Schema = self._tables.schema
        self.compression = str(_source_of(self._plan).compression)

    def tables(self, parts: Sequence[Part], epoch: int) -> Iterator[pa.Table]:
        batches = Dataset(_reading(self._plan, parts)).iterator(epoch=epoch)
        return map(self._tables.table_of, batches)

    def _sample(self, columns: Stage) -> tuple[float, float]:
        """The mean bytes of the first records, and of their rows. Zeros if that fails."""
        records = Dataset(_source_of(columns)).take(_SAMPLE)._node
        rows = Dataset(_with_source(columns, records)).ignore_errors()
        with contextlib.suppress(errors.OpError):  # The task that meets it will report it.
            sizes = [len(each.item()) for (each,) in iter(first_elements(records), None)]
            if batch := first_elements(self._tables.batches(rows, _SAMPLE)._node)():
                row_bytes = sum(buffer.nbytes for buffer in batch) / len(sizes)
                return sum(sizes) / len(sizes) + _HEADER_BYTES, row_bytes
        return 0, 0


def _source_of(plan: Stage) -> Records:
    source = next(plan.walk())
    assert isinstance(source, Records)
    return source


def _with_source(plan: Stage, source: Stage) -> Stage:
    return plan.after(_with_source(plan.inputs[0], source)) if plan.inputs else source


def _reading(plan: Stage, parts: Sequence[Part]) -> Stage:
    source = _source_of(plan).replace(
        paths=convert([os.fsencode(part.file.path) for part in parts], dtypes.string),
        parts=[
            {"file": part.file.number}
            if part.is_whole
            else {**part._asdict(), "file": part.file.number}
            for part in parts
        ],
    )
    return _with_source(plan, source)
