"""Which part of feedline stands in for which module of TensorFlow or of TFDS."""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache, reduce
from typing import Any

from feedline._base import namespace
from feedline._stand_ins.placeholders import Placeholder

PACKAGES = ("tensorflow", "tensorflow_datasets")

# These are built on TensorFlow's own binary, so they cannot run on feedline.
_FOR_MODELS = f"{namespace.OUT_OF_SCOPE}: feedline only loads data."
_OWN_OPERATIONS = (
    f"{namespace.OUT_OF_SCOPE}: that package's operations run only in TensorFlow. Call a Python "
    "library that does the same through `numpy_function`."
)
COMPANIONS = {
    **dict.fromkeys(
        (
            "tensorflow_estimator tensorflow_hub tensorflow_model_optimization "
            "tensorflow_probability tf_keras tf_slim"
        ).split(),
        _FOR_MODELS,
    ),
    **dict.fromkeys(("tensorflow_addons", "tensorflow_io", "tensorflow_text"), _OWN_OPERATIONS),
}

_PRIVATE = f"{namespace.OUT_OF_SCOPE}: it is private to TensorFlow. Use a public name."
_PRIVATE_PACKAGES = ("tensorflow.compiler", "tensorflow.core", "tensorflow.python")

# Private modules that loaders import, under the public namespaces that have their names. Only
# those are listed whose names mean what the public ones do.
_V1 = "compat.v1"
_INTERNALS = {
    _V1: (
        "python.client.session python.framework.constant_op python.framework.ops "
        "python.framework.sparse_tensor python.framework.tensor_shape "
        "python.framework.tensor_spec python.ops.array_ops python.ops.clip_ops "
        "python.ops.control_flow_assert python.ops.control_flow_ops python.ops.data_flow_ops "
        "python.ops.io_ops python.ops.random_ops python.ops.script_ops python.ops.sparse_ops "
        "python.ops.ragged.ragged_tensor python.ops.tensor_array_ops"
    ),
    f"{_V1}.app": "python.platform.app",
    f"{_V1}.data": "python.data.ops.dataset_ops python.data.ops.readers",
    f"{_V1}.debugging": "python.ops.check_ops",
    f"{_V1}.flags": "python.platform.flags",
    f"{_V1}.gfile": "python.platform.gfile",
    f"{_V1}.image": "python.ops.image_ops python.ops.image_ops_impl",
    f"{_V1}.io": "python.lib.io.tf_record python.ops.parsing_ops",
    f"{_V1}.logging": "python.platform.tf_logging",
    f"{_V1} {_V1}.math": "python.ops.math_ops",
    f"{_V1} {_V1}.strings": "python.ops.string_ops",
    "compat": "python.util.compat",
    "dtypes": "python.framework.dtypes",
    "errors": "python.framework.errors python.framework.errors_impl",
    "nest": "python.util.nest",
    "train": "core.example.example_pb2 core.example.feature_pb2",
}
_SOURCES = {
    **{
        f"tensorflow.{module}": sources
        for sources, modules in _INTERNALS.items()
        for module in modules.split()
    },
    **{
        f"tensorflow_datasets.core.{module}": "tfds.core tfds"
        for module in "dataset_builder dataset_info splits utils.read_config".split()
    },
    "tensorflow_datasets.core.decode": "tfds.decode",
    "tensorflow_datasets.core.features": "tfds.features",
    "tensorflow_datasets.public_api": "tfds",
}
_ADDONS = "tensorflow_addons"
_SINGLE_NAMES = {
    "tensorflow.python.data.ops.dataset_ops.DatasetV2": "feedline:data.Dataset",
    **{
        f"{_ADDONS}.image.{name}": f"feedline._ops.image.rotations:{name}"
        for name in ("rotate", "transform", "translate")
    },
}


def stands_in_for(name: str) -> bool:
    package = name.partition(".")[0]
    return package in PACKAGES or package in COMPANIONS


def module_for(name: str, *, v1: bool = False) -> Any:
    """What `import name` gives, or `from ... import` if the name is not a module's.

    Raises:
        AttributeError: feedline lacks it.
    """
    if (private := private_module(name)) is not None:
        return private
    parent, _, last = name.rpartition(".")
    if parent:
        return getattr(module_for(parent, v1=v1), last)
    if name == "tensorflow":
        return importlib.import_module(f"feedline.{_V1}" if v1 else "feedline")
    return _public("tfds")


def _public(path: str) -> Any:
    return reduce(getattr, path.split("."), importlib.import_module("feedline"))


@cache
def private_module(name: str) -> Placeholder | None:
    """The stand-in for a module that has no counterpart in feedline, if `name` is known as one."""
    if name in (_ADDONS, f"{_ADDONS}.image"):
        return Partial.named(name, _OWN_OPERATIONS)
    if name in COMPANIONS:
        return Placeholder.named(name, COMPANIONS[name])
    if name in _SOURCES or name in _PRIVATE_PACKAGES:
        return Partial.named(name, _PRIVATE)
    is_above_one = any(each.startswith(f"{name}.") for each in _SOURCES)
    return Partial.named(name, _PRIVATE) if is_above_one and name.count(".") > 1 else None


class Partial(Placeholder):
    """A module that has the names which are known to be in it, and placeholders for the rest."""

    def __getattr__(cls, name: str) -> Any:
        inner = f"{cls._name}.{name}"
        if (module := private_module(inner)) is not None:
            return module
        if inner in _SINGLE_NAMES:
            return pkgutil.resolve_name(_SINGLE_NAMES[inner])
        for source in map(_public, _SOURCES.get(cls._name, "").split()):
            if not name.startswith("_") and name in dir(source):
                return getattr(source, name)
        return super().__getattr__(name)

    def __instancecheck__(cls, instance: object) -> bool:
        # It may be TensorFlow's class for a value that feedline has too.
        cls._refuse()
