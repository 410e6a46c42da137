"""Writing a dataset of strings to one TFRecord file."""

from __future__ import annotations

import os
from contextlib import suppress

from feedline._base import dtypes, errors
from feedline._base.failures import DTypeError
from feedline._base.namespace import plain_repr
from feedline._base.paths import AnyPath, path_text
from feedline._base.urls import is_url
from feedline._dataset.dataset import Dataset
from feedline._io import writer
from feedline._storage import drafts, gfile_functions
from feedline._values.spec import TensorSpec
from feedline._values.tensor import Eager

_RECORD = TensorSpec((), dtypes.string)
_RECORDS_AT_ONCE = 32


class TFRecordWriter:
    """Writes a dataset of serialised records to one file. `io.write` also makes shards.

    Args:
        filename: The file. It is replaced only once all records are written.
        compression_type: "GZIP", "ZLIB", "ZSTD" or None.

    Example:
        >>> words = tf.data.Dataset.from_tensor_slices(["one", "two"])
        >>> tf.data.experimental.TFRecordWriter("words.tfrecord").write(words)
        >>> list(tf.data.TFRecordDataset("words.tfrecord").as_numpy_iterator())
        [b'one', b'two']
    """

    __repr__ = plain_repr

    def __init__(self, filename: AnyPath, compression_type: str | None = None) -> None:
        self._filename = filename.numpy() if isinstance(filename, Eager) else filename
        self._compression = compression_type

    def write(self, dataset: Dataset) -> None:
        """Writes all of the elements.

        Args:
            dataset: A dataset of scalar strings.

        Raises:
            TypeError: It is not.
        """
        spec = getattr(dataset, "element_spec", dataset)
        if not isinstance(dataset, Dataset) or not _RECORD.is_compatible_with(spec):
            raise DTypeError(f"Expected a dataset of scalar strings, but got {spec!r}.")
        path = path_text(self._filename)
        if is_url(path):  # which appears only when it is whole
            return self._write_to(path, dataset)
        draft = drafts.start_of(path) + os.urandom(8).hex()
        try:
            self._write_to(draft, dataset)
            gfile_functions.rename(draft, path, overwrite=True)
        finally:
            with suppress(errors.OpError):
                gfile_functions.remove(draft)

    def _write_to(self, path: str, dataset: Dataset) -> None:
        with writer.TFRecordWriter(path, self._compression) as file:
            for records in dataset.batch(_RECORDS_AT_ONCE).as_numpy_iterator():
                for record in records:
                    file.write(record)
