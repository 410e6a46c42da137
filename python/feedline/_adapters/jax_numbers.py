"""Numbers in the widths that JAX computes with."""

from __future__ import annotations

from typing import Any

import jax
import numpy as np
import numpy.typing as npt

from feedline._adapters.leaves import Leaf


def narrowed(array: npt.NDArray[Any], leaf: Leaf) -> npt.NDArray[Any]:
    """`array` as JAX would hold it. JAX itself wraps an integer that is too large, silently."""
    dtype = jax.dtypes.canonicalize_dtype(array.dtype)
    if dtype == array.dtype:
        return array
    narrow = array.astype(dtype)
    if array.dtype.kind in "iu" and not np.array_equal(narrow, array):
        raise OverflowError(
            f"{leaf.name} holds {array[narrow != array].flat[0]}, which does not fit in the "
            f"{narrow.dtype} that JAX uses. Set jax_enable_x64, or reduce the values in a map."
        )
    return narrow
