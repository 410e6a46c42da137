"""Makes `import tensorflow` give feedline."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from feedline._base import namespace
from feedline._stand_ins.modules import PACKAGES, module_for, stands_in_for
from feedline._stand_ins.placeholders import Placeholder

_VERSIONED = ("tensorflow", "tensorflow.compat.v1", "tensorflow.compat.v2")
_LAST_OF_V1 = "1.15.5"


@contextmanager
def as_tensorflow(*, v1: bool = False) -> Iterator[None]:
    """Makes `import tensorflow` and `import tensorflow_datasets` give feedline in a `with` block.

    Use it to import input code that you cannot edit. A module that is first imported in the block
    keeps feedline afterwards. An `import tensorflow` that runs after the block, for example inside
    a function, gets the real TensorFlow. The block applies to all threads.

    In the block, the names that only models need, such as `tf.keras` and `tf_keras`, can be
    imported and derived from. They raise `NotImplementedError` when they are used.
    `tf.__version__` is the release of TensorFlow that feedline behaves like.

    Args:
        v1: The code was written for TensorFlow 1, so `tensorflow` is `feedline.compat.v1`.

    Example:
        >>> with fl.as_tensorflow():
        ...     import tensorflow
        >>> tensorflow is fl
        True
    """
    hidden = _take_modules()
    finder = install(v1=v1)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        finder.restore()
        namespace.placeholders.pop()
        _take_modules()
        sys.modules.update(hidden)


def install(*, v1: bool) -> Any:
    """Stands in from now on. Returns the finder that it has added."""
    finder: Any = _Finder(v1)
    sys.meta_path.insert(0, finder)
    namespace.placeholders.append(Placeholder.named)
    return finder


def _take_modules() -> dict[str, ModuleType]:
    """Leaves a companion package that is imported already, since it may be the program's own."""
    names = [
        name
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] in PACKAGES or isinstance(module, Placeholder)
    ]
    return {name: sys.modules.pop(name) for name in names}


class _Finder:
    """Also the loader of what it finds."""

    def __init__(self, v1: bool) -> None:
        self._v1 = v1
        self._attached: list[tuple[ModuleType, str]] = []
        self._versions: dict[ModuleType, str] = {}

    def restore(self) -> None:
        """Undoes what importing has done to feedline's own modules."""
        for module, version in self._versions.items():
            vars(module)["__version__"] = version
        # Python makes what it imports an attribute of its parent.
        for parent, name in self._attached:
            if isinstance(parent, ModuleType):
                vars(parent).pop(name, None)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not stands_in_for(name):
            return None
        # Raising keeps other finders from loading one of our files a second time, under this name.
        try:
            module = module_for(name, v1=self._v1)
        except AttributeError as error:
            raise ModuleNotFoundError(f"No module named {name!r}: {error}", name=name) from None
        if not isinstance(module, ModuleType | Placeholder):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        loader: Any = self
        spec = ModuleSpec(name, loader, loader_state=module)
        # `importlib.util.find_spec` refuses an imported module that has no spec.
        if isinstance(module, Placeholder):
            module.__spec__ = spec  # type: ignore[attr-defined]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """Leaves Python to make a blank module, since it would rename ours."""

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        found = sys.modules[module.__name__] = module.__spec__.loader_state
        if module.__name__ in _VERSIONED:
            # Programs choose their code by this, so they must see a release of TensorFlow.
            self._versions.setdefault(found, found.__version__)
            found.__version__ = (
                _LAST_OF_V1 if self._v1 else module_for("tensorflow.version").VERSION
            )
        parent, _, name = module.__name__.rpartition(".")
        if parent and isinstance(found, Placeholder):
            self._attached.append((sys.modules[parent], name))
