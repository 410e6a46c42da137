"""How a namespace of `compat.v1` lies over the one at the same place in `feedline`."""

from __future__ import annotations

import importlib
import inspect
import pkgutil
import sys
from collections.abc import Callable
from typing import Any

from feedline._base.namespace import missing
from feedline.compat._graph.building import in_graph

# The functions of these make tensors or datasets. The rest do their work when they are called.
_BUILDERS = (
    "feedline._dataset.csv.recipe",
    "feedline._dataset.function_forms",
    "feedline._dataset.recipes",
    "feedline._io.sparse_strings",
    "feedline._ops.",
    "feedline._top_level.image_recipes",
    "feedline._trace.control.",
    "feedline.compat._names.ops.",
)


def over(
    module_name: str, **inner_names: str
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A `__getattr__` and a `__dir__` that offer a module's own modules, then feedline's names.

    Functions that make tensors, both its own and feedline's, then add to the default graph. Each
    keyword is one of its modules, with the names from there that it offers too, as `name` or as
    `alias:name`.
    """
    variables = vars(sys.modules[module_name])
    base = importlib.import_module(module_name.replace(".compat.v1", ""))
    # The empty path lets `as_tensorflow` offer the base's modules beneath this one.
    modules = {each.name for each in pkgutil.iter_modules(variables.setdefault("__path__", []))}
    aliases = {
        word.split(":")[0]: (f"{module_name}.{module}", word.split(":")[-1])
        for module, words in inner_names.items()
        for word in words.split()
    }
    add_to_graph(module_name)

    def names() -> list[str]:
        inherited = (name for name in dir(base) if not name.startswith("_"))
        return sorted({*variables, *modules, *aliases, *inherited})

    def load(name: str) -> Any:
        if name == "__all__":
            return [each for each in names() if not each.startswith("_")]
        if name in modules:
            return importlib.import_module(f"{module_name}.{name}")
        if name in aliases:
            module, original = aliases[name]
            return variables.setdefault(name, getattr(importlib.import_module(module), original))
        if name.startswith("_") or name not in dir(base):
            return missing(module_name, name)
        return variables.setdefault(name, _exported(getattr(base, name), module_name, name))

    return load, names


def add_to_graph(module_name: str) -> None:
    """Makes those of a module's own functions that make tensors add them to the default graph."""
    variables = vars(sys.modules[module_name])
    variables.update({key: _exported(value, module_name, key) for key, value in variables.items()})


def _exported(value: Any, module_name: str, name: str) -> Any:
    if not (inspect.isfunction(value) and value.__module__.startswith(_BUILDERS)):
        return value
    function = in_graph(value)
    # Pickle finds a function by these.
    function.__module__, function.__name__, function.__qualname__ = module_name, name, name
    return function
