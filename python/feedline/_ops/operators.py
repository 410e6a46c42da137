"""Binds the operators of tensors, and those of their methods that need a tensor function."""

from __future__ import annotations

from typing import Any

from feedline._ops import (
    bits,
    casts,
    elementwise,
    gathering,
    indexing,
    joining,
    linear,
    logic,
    sparse_math,
)
from feedline._ops.composites import COMPOSITE_FORMS
from feedline._ops.python_integers import for_python_integers, times
from feedline._ops.ragged import arrays, conversions, indexing as ragged_indexing
from feedline._values.operators import FUNCTIONS


def unpickle(cls: Any) -> Any:
    """Pickles of tensors name this function, so that loading one also binds the operators."""
    return cls.__new__(cls)


COMPOSITE_FORMS.update(vars(arrays))
FUNCTIONS.update(
    {
        "+": for_python_integers(elementwise.add, may_overflow=True),
        "-": for_python_integers(elementwise.subtract, may_overflow=True),
        "*": times,
        "/": for_python_integers(elementwise.divide),
        "//": for_python_integers(elementwise.floordiv),
        "%": for_python_integers(elementwise.floormod),
        "**": for_python_integers(elementwise.pow, may_overflow=True),
        "@": linear.matmul,
        "&": for_python_integers(bits.and_operator),
        "|": for_python_integers(bits.or_operator),
        "^": for_python_integers(bits.xor_operator),
        "~": for_python_integers(bits.invert_operator),
        "<": for_python_integers(logic.less),
        "<=": for_python_integers(logic.less_equal),
        ">": for_python_integers(logic.greater),
        ">=": for_python_integers(logic.greater_equal),
        "==": for_python_integers(logic.equality_operator),
        "negative": for_python_integers(elementwise.negative, may_overflow=True),
        "abs": for_python_integers(elementwise.abs, may_overflow=True),
        "getitem": indexing.getitem,
        "cast": casts.cast,
        "stack": joining.stack,
        "gather": gathering.gather,
        "ragged_getitem": ragged_indexing.getitem,
        "from_tensor": conversions.from_tensor,
        "to_tensor": conversions.to_tensor,
        "to_sparse": conversions.to_sparse,
        "merge_dims": conversions.merge_dims,
        "scale_sparse": sparse_math.scaled,
        "unpickle": unpickle,
    }
)
