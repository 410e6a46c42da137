"""Reading a TFRecord file's records in a Python loop."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import feedline as fl
from feedline._base.paths import AnyPath


class TFRecordCompressionType:
    """The numbers of the compressions, for `TFRecordOptions`."""

    NONE = 0
    ZLIB = 1
    GZIP = 2


def tf_record_iterator(path: AnyPath, options: Any = None) -> Iterator[bytes]:
    """The records of one file, as `bytes`. Without `options`, its compression is detected."""
    compression = fl.io.TFRecordOptions.get_compression_type_string(options)
    if fl.io.gfile.stat(path).is_directory:
        raise fl.errors.FailedPreconditionError(f"{path!s} is a folder. Give one of its files.")
    return fl.data.TFRecordDataset(path, compression).as_numpy_iterator()
