"""The data sink.

Each attempt of a task writes hidden drafts of its own. Ray reports one result for each
task, and only the files of those results get names, so a retry leaves no second or partial shard.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import ray
from ray.data import Datasink
from ray.data.block import Block, BlockAccessor
from ray.data.datasource import WriteResult

from feedline._base import errors
from feedline._base.failures import DTypeError
from feedline._base.paths import AnyPath
from feedline._base.urls import Credentials, StorageOptions
from feedline._io.encoding import Encoder
from feedline._io.from_arrow import values_in
from feedline._io.replacement import Replacement
from feedline._io.rounding import RoundingCheck
from feedline._io.shards import ShardWriter, check_settings
from feedline._storage import file_system

_BLOCK_BYTES = 1 << 20
_STORED = {"O": "bytes", "f": "float"}


class Written(NamedTuple):
    task: int
    paths: list[str]
    kinds: dict[str, str]  # how each feature was stored
    rounding: RoundingCheck


def write(dataset: Any, sink: ShardSink, options: Mapping[str, Any]) -> int:
    """Returns the number of shards."""
    if not isinstance(dataset, ray.data.Dataset):
        raise DTypeError(
            f"write_tfrecords takes a ray.data.Dataset and then a path, not a "
            f"{type(dataset).__name__}. For other data, use feedline.io.write."
        )
    with sink.replacement:
        dataset.write_datasink(sink, **options)
    return sink.count


class ShardSink(Datasink[Written]):
    def __init__(
        self, path: AnyPath, shard_bytes: int, compression: Any, storage_options: StorageOptions
    ) -> None:
        located = file_system.locate(path, storage_options)
        check_settings(located, None, shard_bytes, compression)
        self._path = file_system.absolute(located)
        self._credentials = Credentials([self._path])
        self._shard_bytes, self._compression = shard_bytes, compression
        self.replacement = Replacement(self._path)
        self.count = 0

    def get_name(self) -> str:
        return "Feedline"

    def write(self, blocks: Iterable[Block], ctx: Any) -> Written:
        self._credentials.adopt()
        encoder = Encoder()
        kinds: dict[str, str] = {}
        with self._new_draft() as writer:
            for batch in _batches_in(blocks):
                features = {name: values_in(name, batch[name]) for name in batch.schema.names}
                _agree(
                    kinds, {key: _kind_of(x.items) for key, x in features.items() if x.items.size}
                )
                writer.write_frames(*encoder.encode(features, {}, len(batch)))
        paths = writer.paths if writer.records else []
        file_system.sync(paths)  # the driver cannot flush another node's memory
        return Written(ctx.task_idx, paths, kinds, encoder.rounding)

    def on_write_complete(self, write_result: WriteResult[Written]) -> None:
        results = sorted(write_result.write_returns, key=lambda result: result.task)
        kinds: dict[str, str] = {}
        rounding = RoundingCheck()
        for result in results:
            _agree(kinds, result.kinds)
            rounding.merge(result.rounding)
        rounding.finish()
        drafts = [path for result in results for path in result.paths]
        for path, status in zip(drafts, file_system.statuses(drafts), strict=True):
            if status is None:
                raise errors.FailedPreconditionError(
                    f"A task wrote {path}, but the driver does not see it. Write to a folder that "
                    "all nodes share.",
                    path=path,
                )
        if not drafts:
            self.replacement.require_no_records()
            with self._new_draft() as empty:
                pass
            drafts = empty.paths
        self.count = len(self.replacement.publish(drafts))
        self.replacement.remove_drafts()  # of the attempts that did not count

    def _new_draft(self) -> ShardWriter:
        return ShardWriter(self.replacement, None, self._shard_bytes, self._compression)


def _as_table(block: Block) -> pa.Table:
    table = BlockAccessor.for_block(block).to_arrow()
    if not isinstance(block, pa.Table):  # from pandas, Arrow takes each NaN for a null
        for place, dtype in enumerate(block.dtypes):
            if isinstance(dtype, np.dtype) and dtype.kind == "f":
                floats = pa.array(block.iloc[:, place].to_numpy())
                table = table.set_column(place, table.column_names[place], floats)
    return table


def _batches_in(blocks: Iterable[Block]) -> Iterator[pa.RecordBatch]:
    for block in blocks:
        table = _as_table(block)
        length = max(len(table) * _BLOCK_BYTES // max(table.nbytes, 1), 1)
        yield from filter(len, table.to_batches(length))


def _kind_of(items: np.ndarray[Any, Any]) -> str:
    return _STORED.get(items.dtype.kind, "int64")


def _agree(kinds: dict[str, str], more: Mapping[str, str]) -> None:
    """Ray lets a column's type differ from block to block."""
    for name, kind in more.items():
        if kinds.setdefault(name, kind) != kind:
            raise DTypeError(
                f"Column {name!r} is {kinds[name]} in some blocks and {kind} in others, and no "
                "spec could read both. Give it one type throughout."
            )
