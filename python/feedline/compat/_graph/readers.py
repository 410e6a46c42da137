"""Readers: each takes file names from a queue, and reads one file as a dataset does."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.namespace import plain_repr
from feedline._dataset.dataset import Dataset
from feedline._dataset.files import FixedLengthRecordDataset, TextLineDataset, TFRecordDataset
from feedline._ops import static
from feedline._ops.whole_files import read_file
from feedline._plan.stages.mapping import Map, as_result, function_stage
from feedline._values.tensor import Symbolic, Tensor
from feedline.compat._graph.building import in_graph, record_call
from feedline.compat._graph.graph import get_default_graph
from feedline.compat._graph.queues import QueueBase
from feedline.compat._graph.state import SessionState
from feedline.compat._graph.tensors import Stateful


class _Record(NamedTuple):
    key: Any
    value: Any


class _Records(NamedTuple):
    keys: Any
    values: Any


def _new_reader(name: str, key: str, records_of: Callable[[Tensor], Any]) -> Symbolic:
    """`key` is as in cpp/session/reader.h."""
    opening = function_stage(Map, Dataset.from_tensors(b"")._node, records_of, as_result)
    assert isinstance(opening, Map)

    def make(state: SessionState) -> Any:
        function = {"program": opening.program, "captures": opening.captures}
        return state.new("new_reader", open=function, key=key, watch=state.watch(name))

    return get_default_graph()._recording.resource(make)


class ReaderBase(Stateful):
    """What all readers can do. Threads that share one get different records of the same file.

    Its position cannot be saved, so `supports_serialize` must be false.
    """

    __repr__ = plain_repr

    def __init__(self, reader_ref: Any, supports_serialize: bool = False) -> None:
        if supports_serialize:
            raise ValueError("A reader's position cannot be saved. A Dataset's iterator's can.")
        self._handle = reader_ref

    def _read(self, queue: Any, shape: Any, *count: Tensor) -> tuple[Any, Any]:
        if isinstance(queue, QueueBase) and queue.dtypes == [dtypes.string]:
            queue = queue.queue_ref
        if getattr(queue, "dtype", None) is not dtypes.variant:
            raise DTypeError(
                f"A reader takes a queue of file names, not {queue!r}. "
                "Make one with train.string_input_producer."
            )
        types = [(dtypes.string, shape)] * 2
        return (_Records if count else _Record)(
            *record_call("read", [self._handle, queue, *count], types, with_keys=True)
        )

    @in_graph
    def read(self, queue: Any, name: str | None = None) -> tuple[Any, Any]:
        """The key and the value of the next record, as tensors.

        After the last file, a run of them raises `OutOfRangeError`.

        Args:
            queue: A queue of file names, as from `train.string_input_producer`.
            name: A label.

        Raises:
            TypeError: `queue` is not a queue of strings.
        """
        return self._read(queue, ())

    @in_graph
    def read_up_to(self, queue: Any, num_records: Any, name: str | None = None) -> tuple[Any, Any]:
        """`read`, for vectors of `num_records`, or of fewer at the end of each file."""
        return self._read(queue, [None], static.integers(num_records, "num_records", 0))

    @in_graph
    def num_records_produced(self, name: str | None = None) -> Any:
        """How many records it has read, as an int64 tensor."""
        return record_call("reader_counts", [self._handle], [(dtypes.int64, ())] * 2)[0]

    @in_graph
    def num_work_units_completed(self, name: str | None = None) -> Any:
        """How many files it has finished, as an int64 tensor."""
        return record_call("reader_counts", [self._handle], [(dtypes.int64, ())] * 2)[1]

    @in_graph
    def reset(self, name: str | None = None) -> Any:
        """An operation that drops the rest of the open file, and sets the counts to 0."""
        return record_call("reset_reader", [self._handle])


class TFRecordReader(ReaderBase):
    """Reads the records of TFRecord files. The key of a record is "file:offset".

    Args:
        name: A label for errors.
        options: A `TFRecordOptions` or a compression. By default the compression is detected.

    Example:
        >>> v1 = fl.compat.v1
        >>> with v1.python_io.TFRecordWriter("words.tfrecord") as writer:
        ...     writer.write(b"first")
        >>> files = v1.train.string_input_producer(["words.tfrecord"])
        >>> key, record = v1.TFRecordReader().read(files)
        >>> with v1.Session() as session:
        ...     threads = v1.train.start_queue_runners(session)
        ...     print(session.run(record))
        b'first'
    """

    def __init__(self, name: str | None = None, options: Any = None) -> None:
        kind = getattr(options, "compression_type", options)
        compression = ("", "ZLIB", "GZIP")[kind] if kind in (0, 1, 2) else kind

        def records_of(path: Tensor) -> Any:
            return TFRecordDataset(path, compression)

        super().__init__(_new_reader(name or "TFRecordReader", "offset", records_of))


class WholeFileReader(ReaderBase):
    """Reads each file as one record. A key is the file's name."""

    def __init__(self, name: str | None = None) -> None:
        def records_of(path: Tensor) -> Any:
            return Dataset.from_tensors(path).map(read_file)

        super().__init__(_new_reader(name or "WholeFileReader", "", records_of))


class TextLineReader(ReaderBase):
    """Reads lines, as `TextLineDataset` does. A key is "file:line", where the first line is 1."""

    def __init__(self, skip_header_lines: int | None = None, name: str | None = None) -> None:
        skipped = int(skip_header_lines or 0)
        if skipped < 0:
            raise ShapeError(f"skip_header_lines must be at least 0, not {skipped}.")

        def records_of(path: Tensor) -> Any:
            return TextLineDataset(path).skip(skipped).prefetch(1)

        super().__init__(_new_reader(name or "TextLineReader", "line", records_of))


class FixedLengthRecordReader(ReaderBase):
    """Reads records as `FixedLengthRecordDataset` does. A key is "file:index", from 0.

    `encoding` is the compression. Records follow each other, so `hop_bytes` must be their length.
    """

    def __init__(
        self,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        hop_bytes: int | None = None,
        name: str | None = None,
        encoding: str | None = None,
    ) -> None:
        if hop_bytes not in (None, 0, record_bytes):
            raise ShapeError(
                f"hop_bytes must be None or record_bytes, not {hop_bytes}. For records that "
                "overlap, use Dataset.window on a FixedLengthRecordDataset of shorter ones."
            )

        def records_of(path: Tensor) -> Any:
            layout = (record_bytes, header_bytes, footer_bytes)
            return FixedLengthRecordDataset(path, *layout, compression_type=encoding)

        super().__init__(_new_reader(name or "FixedLengthRecordReader", "index", records_of))
