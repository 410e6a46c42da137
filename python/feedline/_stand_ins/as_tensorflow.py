"""Makes `import tensorflow` give feedline."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


@contextmanager
def as_tensorflow() -> Iterator[None]:
    """Makes `import tensorflow`, or the import of a part of it, give feedline in a `with` block.

    Use it to import input code that you cannot edit. A module that is first imported in the block
    keeps feedline afterwards. An `import tensorflow` that runs after the block, for example inside
    a function, gets the real TensorFlow. The block applies to all threads.

    Example:
        >>> with fl.as_tensorflow():
        ...     import tensorflow
        >>> tensorflow is fl
        True
    """
    hidden = _take_modules()
    finder: Any = _Finder()
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        _take_modules()
        sys.modules.update(hidden)


def _is_tensorflow(name: str) -> bool:
    return name.partition(".")[0] == "tensorflow"


def _take_modules() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if _is_tensorflow(name)}


class _Finder:
    """Also the loader of what it finds."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not _is_tensorflow(name):
            return None
        module: Any = importlib.import_module("feedline")
        # Raising keeps other finders from loading one of our files a second time, under this name.
        try:
            for part in name.split(".")[1:]:
                module = getattr(module, part)
        except AttributeError as error:
            raise ModuleNotFoundError(f"No module named {name!r}: {error}", name=name) from None
        if not isinstance(module, ModuleType):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        loader: Any = self
        return ModuleSpec(name, loader, loader_state=module)

    def create_module(self, spec: ModuleSpec) -> None:
        """Leaves Python to make a blank module, since it would rename ours."""

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        sys.modules[module.__name__] = module.__spec__.loader_state
