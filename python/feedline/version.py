"""The release of TensorFlow that feedline behaves like, for programs that compare versions."""

from feedline._base import namespace as _namespace

VERSION = "2.21.0"

_namespace.guard(__name__)
