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
from feedline._ops.ragged import arrays, conversions, indexing as ragged_indexing
from feedline._values.operators import FUNCTIONS


def unpickle(cls: Any) -> Any:
    """Pickles of tensors name this function, so that loading one also binds the operators."""
    return cls.__new__(cls)


COMPOSITE_FORMS.update(vars(arrays))
FUNCTIONS.update(
    {
        "+": elementwise.add,
        "-": elementwise.subtract,
        "*": elementwise.multiply,
        "/": elementwise.divide,
        "//": elementwise.floordiv,
        "%": elementwise.floormod,
        "**": elementwise.pow,
        "@": linear.matmul,
        "&": bits.and_operator,
        "|": bits.or_operator,
        "^": bits.xor_operator,
        "~": bits.invert_operator,
        "<": logic.less,
        "<=": logic.less_equal,
        ">": logic.greater,
        ">=": logic.greater_equal,
        "==": logic.equality_operator,
        "negative": elementwise.negative,
        "abs": elementwise.abs,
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
