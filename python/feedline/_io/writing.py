"""From a dataset, rows or columns to shards in one call."""

from __future__ import annotations

import copy
import operator
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sized
from itertools import islice
from typing import Any, SupportsIndex

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.paths import AnyPath
from feedline._base.urls import StorageOptions, shown
from feedline._dataset.dataset import Dataset
from feedline._io.columns import Table, columns_in
from feedline._io.encoding import Encoder, Values, encoded_dtype, unmasked
from feedline._io.rounding import RoundingCheck
from feedline._io.shards import SHARD_BYTES, ShardWriter, write_shards
from feedline._io.writer import FRAME_BYTES, WriterOptions
from feedline._ops.casts import cast
from feedline._ops.creation import ones
from feedline._ops.parsing.features import key_bytes
from feedline._ops.reductions import reduce_prod
from feedline._ops.shapes import shape
from feedline._ops.sparse import to_dense
from feedline._plan.stage import INFINITE
from feedline._plan.stages.join_bytes import JoinBytes
from feedline._plan.stages.mapping import Map, as_result, function_stage
from feedline._values.dispatch import apply
from feedline._values.ragged import RaggedTensor
from feedline._values.sparse import SparseTensor
from feedline._values.spec import TensorSpec
from feedline._values.tensor import TENSORS, Eager, Tensor

_BLOCK_BYTES = 1 << 20
_FIRST_BLOCK = 16
_LONGEST_BLOCK = 4096
_IMMUTABLE = frozenset({int, float, bool, bytes, str, type(None)})


def write(
    path: AnyPath,
    data: Iterable[Any] | Table,
    shards: SupportsIndex | None = None,
    shard_bytes: int = SHARD_BYTES,
    compression: WriterOptions = None,
    *,
    sync: bool = True,
    storage_options: StorageOptions = None,
) -> list[str]:
    """Writes records to a set of shards, named `path-00000-of-0000N` and so on.

    Each dict becomes an `Example`. Integers and booleans are stored as int64, floats as float32 and
    text as UTF-8. An array is stored flat, so reshape it when you read it. None, or a null of
    pandas or Arrow, leaves the feature out of that record. A pair of dicts becomes a
    `SequenceExample`: the first is its context, and the second has its feature lists, each with a
    row for every step.

    The files get their names only when all of them are complete, and then replace all earlier
    shards of `path`. Whenever the write is stopped, either the old set or the new one is whole. If
    it is killed while it renames the files, `feedline recover` finishes the job.

    Args:
        path: The start of the shards' names. Its folder is made if it is missing.
        data: The records, in order. Give a `Dataset` or any iterable with a dict or a pair of dicts
            for each record, or with `bytes` to be written as they are. Or give columns with a row
            for each record: a dict of arrays, lists or ragged tensors, a pandas data frame, or an
            Arrow table.
        shards: How many files to divide the records among, evenly. If the length of `data` is not
            known, the records first go to a temporary file in the same folder.
        shard_bytes: Without `shards`, the most bytes that a file holds, counted before
            compression. A larger record gets a file of its own.
        compression: A name such as "GZIP", or a `TFRecordOptions`.
        sync: Whether local files must reach the disk before they get their names, so that a loss
            of power leaves one whole set. False is quicker, for files that need not last.
        storage_options: Keywords for fsspec's file system, if `path` is a URL.

    Returns:
        The names of the shards.

    Raises:
        TypeError: A value cannot be stored, a feature changes its type, or float32 would lose whole
            units of numbers such as ids or times. Those are integers among floats, float64
            features of whole numbers, and float64 features of large numbers close together.
        ValueError: The dataset is endless, or the columns differ in length.
        FailedPreconditionError: `data` has no known length and turns out to be empty, and the
            shards to be replaced hold records.

    Example:
        >>> fl.io.write("digits/train", {"label": [3, 1, 4]}, shards=2)
        ['digits/train-00000-of-00002', 'digits/train-00001-of-00002']
    """
    fill: Callable[[Any, ShardWriter], None]
    if isinstance(data, Dataset):
        if data._node.cardinality == INFINITE:
            raise ShapeError("The dataset is endless. Use take, or leave out repeat.")
        records = data._node.cardinality if data._node.cardinality >= 0 else None
        is_raw = data.element_spec == TensorSpec((), dtypes.string) or data._node.only_fails
        fill, data = (write_rows, data.as_numpy_iterator()) if is_raw else (_write_dataset, data)
    elif (columns := columns_in(data)) is not None:
        fill, data, records = _write_columns, columns, _common_length(columns)
    elif isinstance(data, Iterable) and not isinstance(data, (str, bytes)):
        fill, records = write_rows, len(data) if isinstance(data, Sized) else None
    else:
        raise DTypeError(
            "data must be a Dataset, an iterable of dicts or a dict of arrays, not "
            f"{reprlib.repr(shown(data) if isinstance(data, str) else data)}."
        )
    count = None if shards is None else operator.index(shards)
    with write_shards(
        path, count, shard_bytes, compression, records, sync=sync, storage_options=storage_options
    ) as writer:
        fill(data, writer)
    return writer.paths


def _is_pair(row: Any) -> bool:
    return isinstance(row, tuple) and len(row) == 2 and all(isinstance(x, Mapping) for x in row)


def _present(features: Mapping[Any, Any]) -> list[Any]:
    return sorted((key for key, value in features.items() if value is not None), key=key_bytes)


def _encode_element(*element: Any) -> tuple[Tensor, dict[tuple[Any, bool], Tensor]]:
    """Its frame, and the values of each feature and (with True) of each feature list."""
    if not _is_pair(element) and (len(element) != 1 or not isinstance(element[0], Mapping)):
        raise DTypeError(
            "Each element must be a dict of tensors, or a pair of dicts for a SequenceExample. "
            "Use map to name its parts."
        )
    features, lists = element if len(element) == 2 else (element[0], {})
    inputs, values = [], {}
    for key in _present(features):
        value = features[key]
        inputs.append(_stored(key, to_dense(value) if isinstance(value, SparseTensor) else value))
        values[key, False] = inputs[-1]
    for key in _present(lists):
        inputs += _values_and_counts(key, lists[key])
        values[key, True] = inputs[-2]
    if not inputs:
        raise ShapeError("The elements have no features.")
    keys, list_keys = (list(map(key_bytes, _present(each))) for each in (features, lists))
    return apply("encode_example", inputs, dtypes.string, (), keys=keys, lists=list_keys), values


def _stored(key: Any, value: Any) -> Any:
    if not isinstance(value, TENSORS):
        raise DTypeError(
            f"Feature {key!r} is a {type(value).__name__}, but a record stores only flat "
            "lists. Give each part a key of its own, or use unbatch if this is a batch."
        )
    return cast(value, encoded_dtype(key, value.dtype))


def _values_and_counts(key: Any, steps: Any) -> list[Tensor]:
    """A feature list's values, and how many of them each step has."""
    steps = RaggedTensor.from_sparse(steps) if isinstance(steps, SparseTensor) else steps
    is_ragged = isinstance(steps, RaggedTensor) and steps.ragged_rank == 1
    values = _stored(key, steps.values if is_ragged else steps)
    if values.shape.rank == 0:
        raise ShapeError(f"Feature list {key!r} must have a row for each step, but is a scalar.")
    sizes = shape(values, dtypes.int64)
    rows = cast(steps.row_lengths(), dtypes.int64) if is_ragged else ones([sizes[0]], sizes.dtype)
    return [values, rows * reduce_prod(sizes[1:])]


def _write_dataset(data: Any, writer: ShardWriter) -> None:
    doubles: list[tuple[Any, bool]] = []  # each float64 feature's key, and whether it is a list's

    def encode(*element: Any) -> tuple[Tensor, ...]:
        frame, values = _encode_element(*element)
        doubles[:] = (feature for feature in values if values[feature].dtype is dtypes.float64)
        return frame, *(values[feature] for feature in doubles)

    frames = function_stage(Map, data._node, encode, as_result)
    kinds = dtypes.uint8, dtypes.int64, *[dtypes.float64] * len(doubles)
    spec = tuple(TensorSpec([None], dtype) for dtype in kinds)
    blocks = Dataset(JoinBytes((frames,), bytes=_BLOCK_BYTES, spec=spec))
    rounding = RoundingCheck()
    for joined, ends, *columns in blocks.as_numpy_iterator():
        for (key, is_list), items in zip(doubles, columns, strict=True):
            rounding.add(key, items, is_list=is_list)
        writer.write_frames(joined, ends)
    rounding.finish()


def _common_length(columns: Mapping[Any, Values]) -> int:
    lengths = {key: len(column.counts) for key, column in columns.items()}
    if len(set(lengths.values())) != 1:
        raise ShapeError(f"There must be columns, all of one length. Their lengths are {lengths}.")
    return max(lengths.values())


def _next_block_length(length: int, size: int) -> int:
    """How many records make a block, if `length` of them took `size` bytes."""
    return max(1, min(length * _BLOCK_BYTES // size, 8 * length, _LONGEST_BLOCK))


def _write_columns(data: Any, writer: ShardWriter) -> None:
    encoder, total, length = Encoder(), _common_length(data), _FIRST_BLOCK
    taken = dict.fromkeys(data, 0)
    while writer.records < total:
        length, block = min(length, total - writer.records), {}
        for key, (items, counts) in data.items():
            own, start = counts[writer.records : writer.records + length], taken[key]
            taken[key] += int(np.maximum(own, 0).sum())
            block[key] = Values(items[start : taken[key]], own)
        frames, ends = encoder.encode(block, {}, length)
        writer.write_frames(frames, ends)
        length = _next_block_length(length, len(frames))
    encoder.rounding.finish()


def _snapshot(value: Any) -> Any:
    if _is_pair(value):
        return tuple(map(_snapshot, value))
    if isinstance(value, RaggedTensor):
        return value.to_list()
    if isinstance(value, (list, tuple)):
        is_flat = _IMMUTABLE.issuperset(map(type, value))
        return list(value) if is_flat else list(map(_snapshot, value))
    if isinstance(value, Mapping):
        return {k: v if type(v) in _IMMUTABLE else _snapshot(v) for k, v in value.items()}
    if isinstance(value, (bytes, bytearray, memoryview)):
        return bytes(value)
    if isinstance(value, Eager) and value.dtype is dtypes.string:
        return copy.copy(value.numpy())
    if hasattr(value, "__array__") and not isinstance(value, np.generic):
        return unmasked(value).copy()
    return value


def write_rows(data: Any, writer: ShardWriter) -> None:
    # A generator may fill the same dict or array again, while its block is still being gathered.
    rows = iter(data) if isinstance(data, (list, tuple)) else map(_snapshot, data)
    encoder, length = Encoder(), _FIRST_BLOCK
    while block := list(islice(rows, length)):
        are_dicts = all(issubclass(kind, Mapping) for kind in set(map(type, block)))
        if are_dicts or all(map(_is_pair, block)):
            parts = [block] if are_dicts else zip(*block, strict=True)
            frames, ends = encoder.encode_rows(*parts)
            writer.write_frames(frames, ends)
            size = len(frames)
        else:
            for row in (row for row in block if not isinstance(row, bytes)):
                raise DTypeError(
                    "The records must all be dicts, all be pairs of dicts or all be bytes, unlike "
                    f"{reprlib.repr(row)}. For a message, give its SerializeToString()."
                )
            writer.write(*block)
            size = sum(map(len, block)) + FRAME_BYTES * len(block)
        length = _next_block_length(len(block), size)
    encoder.rounding.finish()
