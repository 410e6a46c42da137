"""Reads prepared TensorFlow Datasets folders, RLDS among them: `import feedline.tfds as tfds`.

It downloads and prepares nothing.
"""

from feedline._base import namespace as _namespace
from feedline._tfds.as_numpy import as_numpy as as_numpy
from feedline._tfds.loading import (
    builder as builder,
    builder_cls as builder_cls,
    builder_from_directory as builder_from_directory,
    disable_progress_bar as disable_progress_bar,
    enable_progress_bar as enable_progress_bar,
    load as load,
)
from feedline._tfds.read_config import ReadConfig as ReadConfig
from feedline._tfds.splits import (
    Split as Split,
    even_splits as even_splits,
    split_for_jax_process as split_for_jax_process,
)
from feedline.tfds import (
    core as core,
    decode as decode,
    features as features,
    typing as typing,
    version as version,
)

__version__ = version.__version__

_namespace.guard(__name__)
