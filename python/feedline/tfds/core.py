"""The classes of builders, of what they describe, and of parts of splits."""

from feedline._base import namespace as _namespace
from feedline._tfds.builder import BuilderConfig as BuilderConfig, DatasetBuilder as DatasetBuilder
from feedline._tfds.info import DatasetInfo as DatasetInfo, Version as Version
from feedline._tfds.splits import (
    ReadInstruction as ReadInstruction,
    SplitDict as SplitDict,
    SplitInfo as SplitInfo,
)

GeneratorBasedBuilder = DatasetBuilder

__path__: list[str] = []  # lets `as_tensorflow` offer the modules beneath this one

_namespace.guard(__name__)
