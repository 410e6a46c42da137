"""Names that TensorFlow keeps under `tf.experimental`."""

from feedline._base import namespace as _namespace
from feedline._dataset.optional import Optional as Optional

_namespace.guard(__name__)
