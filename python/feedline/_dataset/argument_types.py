"""The types of the arguments that `Dataset` and the readers take."""

from collections.abc import Iterable, Sequence
from typing import Any, SupportsFloat, SupportsIndex, TypeAlias

import numpy as np
import numpy.typing as npt

from feedline._base.dtypes import DType
from feedline._base.paths import AnyPath
from feedline._plan.stages.nested import DatasetBase
from feedline._values.tensor import Tensor

Integer: TypeAlias = "SupportsIndex | Tensor"
Integers: TypeAlias = "Sequence[Integer] | npt.NDArray[np.integer[Any]] | Tensor"
# A whole number, which may be written as a float such as 1e6.
Count: TypeAlias = "Integer | float"
Number: TypeAlias = "SupportsFloat | Tensor"
Flag: TypeAlias = "bool | np.bool_ | Tensor"
Weights: TypeAlias = "Sequence[Number] | npt.NDArray[Any] | Tensor | DatasetBase"
DTypeLike: TypeAlias = "DType | npt.DTypeLike"
FileNames: TypeAlias = "AnyPath | Tensor | Iterable[FileNames]"
Compression: TypeAlias = "str | bytes | Tensor | None"
