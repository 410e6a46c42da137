"""TFRecord files as a source and a sink of Ray Data. Ray is imported when a function is called."""

from feedline._base import namespace as _namespace
from feedline._ray.functions import (
    read_tfrecords as read_tfrecords,
    write_tfrecords as write_tfrecords,
)

_namespace.guard(__name__)
