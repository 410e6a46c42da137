"""The name, the signature and the origin of anything that a user passes as a function."""

from __future__ import annotations

import inspect
import sys
from typing import Any


def name_of(function: Any) -> str:
    inner = getattr(function, "func", function)
    return str(getattr(inner, "__name__", type(inner).__name__))


def is_feedlines(function: Any) -> bool:
    module = getattr(getattr(function, "func", function), "__module__", None)
    return str(module).partition(".")[0] == "feedline"


def is_installed(module: object) -> bool:
    """Whether the module of that name is Python's, ours or an installed package's."""
    package = str(module).partition(".")[0]
    if package == "feedline" or package in sys.stdlib_module_names:
        return True
    path = str(getattr(sys.modules.get(package), "__file__", ""))
    return package != "__main__" and ("site-packages" in path or "dist-packages" in path)


def signature_of(function: Any, *, follow_wrapped: bool = True) -> inspect.Signature:
    options: dict[str, Any] = {"follow_wrapped": follow_wrapped}
    if sys.version_info >= (3, 14):  # whose annotations may name what is never imported
        import annotationlib

        options["annotation_format"] = annotationlib.Format.FORWARDREF
    return inspect.signature(function, **options)
