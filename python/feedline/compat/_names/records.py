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
    """Iterates over the records of one file, as `bytes`.

    Args:
        path: The name or URL of the file.
        options: A `TFRecordOptions` or a compression. By default the compression is detected.

    Raises:
        NotFoundError: The file does not exist.
        DataLossError: The iteration reaches a damaged record.
    """
    compression = fl.io.TFRecordOptions.get_compression_type_string(options)
    if fl.io.gfile.stat(path).is_directory:
        raise fl.errors.FailedPreconditionError(f"{path!s} is a folder. Give one of its files.")
    return fl.data.TFRecordDataset(path, compression).as_numpy_iterator()
