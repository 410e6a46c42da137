"""The parts of TensorFlow 1's `contrib` that input pipelines use."""

from feedline._base import namespace as _namespace

__getattr__, __dir__ = _namespace.lazy(__name__)
