"""Types for the functions that give a ragged or sparse result if they get such an operand."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy.typing as npt

from feedline._base.shape import TensorShape
from feedline._values.ragged import RaggedTensor
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Tensor

# What converts to a dense tensor.
TensorLike = Tensor | TensorShape | npt.ArrayLike | Sequence[Any] | os.PathLike[Any]

# In `f(x: T | TensorLike) -> T`, this is `Tensor` unless `x` is ragged or sparse.
if TYPE_CHECKING:
    from typing_extensions import TypeVar

    T = TypeVar("T", bound=Tensor | RaggedTensor | SparseTensor, default=Tensor)
else:
    from typing import TypeVar

    T = TypeVar("T")
