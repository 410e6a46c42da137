"""tf.data for TFRecord files, without TensorFlow: `import feedline as tf`."""

import typing as _typing

from feedline import _core
from feedline._base import namespace as _namespace

__version__ = _core.VERSION


def _adapter(package: str) -> _typing.Any:
    """The class behind `Dataset.to_torch` and its like. Each imports its optional framework."""
    if package == "torch":
        from feedline._adapters.for_torch import TorchDataset

        return TorchDataset
    if package == "jax":
        from feedline._adapters.for_jax import JaxDataset

        return JaxDataset
    from feedline._adapters.for_keras import KerasDataset

    return KerasDataset


_namespace.load_adapter = _adapter

# Namespaces are loaded when they are first used, so a program pays only for those that it needs.
if _typing.TYPE_CHECKING:
    from feedline import (
        audio as audio,
        autograph as autograph,
        bitwise as bitwise,
        compat as compat,
        config as config,
        data as data,
        debugging as debugging,
        distribute as distribute,
        dtypes as dtypes,
        errors as errors,
        image as image,
        io as io,
        linalg as linalg,
        lookup as lookup,
        math as math,
        nest as nest,
        nn as nn,
        ragged as ragged,
        random as random,
        raw_ops as raw_ops,
        ray as ray,
        signal as signal,
        sparse as sparse,
        strings as strings,
        tfds as tfds,
        train as train,
        version as version,
    )
    from feedline._top_level.names import *  # noqa: F403
else:
    __getattr__, __dir__ = _namespace.lazy(__name__, "feedline._top_level.names")
