"""Sends calls of the array functions on ragged and sparse tensors to the functions for those."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar, cast

from feedline._values.ragged import RaggedTensor
from feedline._values.sparse import SparseTensor

Function = TypeVar("Function", bound=Callable[..., Any])
_COMPOSITES = frozenset({RaggedTensor, SparseTensor})


def or_composite(dense: Function) -> Function:
    """Given a composite, `dense` calls its namesake in `_ragged.arrays` with all its arguments."""

    @functools.wraps(dense)
    def either(*args: Any, **kwargs: Any) -> Any:
        for value in (*args, *kwargs.values()):
            items = value if isinstance(value, (list, tuple)) else (value,)
            if not _COMPOSITES.isdisjoint(map(type, items)):
                bound = inspect.signature(dense).bind(*args, **kwargs)
                bound.apply_defaults()
                del bound.arguments["name"]
                # That module is built on the dense functions.
                namesake = getattr(import_module("feedline._ops.ragged.arrays"), dense.__name__)
                return namesake(*bound.arguments.values())
        return dense(*args, **kwargs)

    return cast(Function, either)
