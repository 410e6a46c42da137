"""What is asked of the parser in one call, and where each answer lies among its results."""

from __future__ import annotations

from typing import Any, NamedTuple

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._ops.parsing.features import STORED_DTYPES, key_bytes
from feedline._program.fusion import PARSE_RESULTS


class Results(NamedTuple):
    """Where one request's results lie among all: its values, then its lengths, outermost first."""

    values: int
    lengths: range


class Requests:
    """One call of the parser. `batch` is () for one record, or (size,) for a vector of them."""

    def __init__(self, batch: tuple[int | None, ...]) -> None:
        self.batch = batch
        self.features: list[dict[str, Any]] = []
        self.result_types: list[tuple[DType, TensorShape]] = []
        self.lengths: dict[Any, int] = {}  # of the dense feature lists
        self.counts: dict[Any, int] = {}  # of the pieces of each other FixedLenSequenceFeature

    def ask(self, key: Any, dtype: Any, form: str, shape: Any = (), **attrs: Any) -> Results:
        dtype, piece = dtypes.as_dtype(dtype), TensorShape(shape)
        if dtype not in STORED_DTYPES:
            raise DTypeError(
                f"Feature {key!r} must be float32, int64 or string, not {dtype.name}. "
                "Records hold only those: parse it as one of them, and cast it."
            )
        if not piece.is_fully_defined():
            raise ShapeError(f"Feature {key!r} needs a shape with every size known, not {piece}.")
        name = key_bytes(key)
        self.features.append(
            {"key": name, "dtype": dtype, "form": form, "shape": piece.as_list(), "wanted": True}
            | attrs
        )
        outer = self.batch if form == "fixed" or attrs.get("padding") is not None else ()
        first = len(self.result_types)
        self.result_types += [
            (dtype, TensorShape(outer if form == "fixed" else (*outer, None)).concatenate(piece)),
            (dtypes.int64, TensorShape(self.batch)),
            (dtypes.int64, TensorShape([None])),
        ][: PARSE_RESULTS[form]]
        return Results(first, range(first + 1, len(self.result_types)))
