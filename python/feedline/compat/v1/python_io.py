"""Writing and reading TFRecord files, a record at a time."""

from feedline._base import namespace as _namespace
from feedline.compat.v1.io import (
    TFRecordCompressionType,
    TFRecordOptions,
    TFRecordWriter,
    tf_record_iterator,
)

_namespace.guard(__name__)
