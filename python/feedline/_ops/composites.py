"""Sends calls of the array functions on ragged and sparse tensors to the functions for those."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from feedline._values.ragged import RaggedTensor
from feedline._values.sparse import SparseTensor

Function = TypeVar("Function", bound=Callable[..., Any])
_COMPOSITES = frozenset({RaggedTensor, SparseTensor})
# The functions of `ragged/arrays.py`. They call the dense ones, so `operators.py` adds them.
COMPOSITE_FORMS: dict[str, Callable[..., Any]] = {}


def or_composite(dense: Function) -> Function:
    """Given a composite, `dense` calls its namesake in `COMPOSITE_FORMS` with all its arguments."""

    @functools.wraps(dense)
    def either(*args: Any, **kwargs: Any) -> Any:
        for value in (*args, *kwargs.values()):
            items = value if isinstance(value, (list, tuple)) else (value,)
            if not _COMPOSITES.isdisjoint(map(type, items)):
                bound = inspect.signature(dense).bind(*args, **kwargs)
                bound.apply_defaults()
                del bound.arguments["name"]
                return COMPOSITE_FORMS[dense.__name__](*bound.arguments.values())
        return dense(*args, **kwargs)

    return cast(Function, either)
