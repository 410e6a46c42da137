"""Loads the core so that it does not call into another package's copy of its libraries."""

from __future__ import annotations

import ctypes
import importlib.util
import os

_RE2_DESTRUCTOR = "_ZN3re23RE2D1Ev"


def _load_core() -> None:
    # TensorFlow offers its own RE2, whose classes have another layout, to all that is loaded after
    # it. Deep binding prefers ours. It also bypasses a preloaded allocator, so it is not the rule.
    if hasattr(os, "RTLD_DEEPBIND") and hasattr(ctypes.CDLL(None), _RE2_DESTRUCTOR):
        spec = importlib.util.find_spec("feedline._core")
        if spec is not None and spec.origin is not None:
            ctypes.CDLL(spec.origin, os.RTLD_NOW | os.RTLD_DEEPBIND)


_load_core()
