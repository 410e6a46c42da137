"""Turns feature specs into requests to the parser, and its results into the values asked for."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from feedline import _dtypes
from feedline._dtypes import DType
from feedline._failures import DTypeError, ShapeError
from feedline._io import features as specs
from feedline._plan.fusion import PARSE_RESULTS, zero_of
from feedline._shape import TensorShape
from feedline._trace.dispatch import apply, apply_all
from feedline._trace.program import Operation
from feedline._values.convert import convert
from feedline._values.ragged import RaggedTensor
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Eager, Tensor

# Picks a value out of the parser's results.
Assembler = Callable[[Sequence[Tensor]], Any]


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

    def ask(self, key: Any, dtype: Any, form: str, shape: Any = (), **attrs: Any) -> Results:
        dtype, piece = _dtypes.as_dtype(dtype), TensorShape(shape)
        if dtype not in (_dtypes.float32, _dtypes.int64, _dtypes.string):
            raise DTypeError(
                f"Feature {key!r} must be float32, int64 or string, not {dtype.name}. "
                "Records hold only those: parse it as one of them, and cast it."
            )
        if not isinstance(key, (str, bytes)):
            raise DTypeError(f"A feature's key must be a string, not {key!r}.")
        if not piece.is_fully_defined():
            raise ShapeError(f"Feature {key!r} needs a shape with every size known, not {piece}.")
        name = key.encode("utf-8", "surrogateescape") if isinstance(key, str) else key
        self.features.append(
            {"key": name, "dtype": dtype, "form": form, "shape": piece.as_list(), "wanted": True}
            | attrs
        )
        outer = self.batch if form == "fixed" or attrs.get("padding") is not None else ()
        first = len(self.result_types)
        self.result_types += [
            (dtype, TensorShape(outer if form == "fixed" else (*outer, None)).concatenate(piece)),
            (_dtypes.int64, TensorShape(self.batch)),
            (_dtypes.int64, TensorShape([None])),
        ][: PARSE_RESULTS[form]]
        return Results(first, range(first + 1, len(self.result_types)))

    def add_all(self, features: Mapping[Any, Any], *, lists: bool) -> dict[Any, Assembler]:
        if not isinstance(features, Mapping):
            raise DTypeError(f"The features must be a dict of feature specs, not {features!r}.")
        assemblers = {}
        for key in sorted(features, key=str):
            feature = features[key]
            # By name, so that TensorFlow's own specs serve as well.
            reader = (_LIST_READERS if lists else _READERS).get(type(feature).__name__)
            if reader is None:
                kinds = ", ".join(_LIST_READERS if lists else _READERS)
                raise ShapeError(f"The spec of {key!r} must be one of {kinds}, not {feature!r}.")
            assemblers[key] = reader(self, key, feature, lists)
        return assemblers


def _default(key: Any, feature: Any, shape: TensorShape) -> Eager:
    dtype = _dtypes.as_dtype(feature.dtype)
    try:
        values = np.asarray(convert(feature.default_value, dtype))
    except DTypeError as error:
        raise DTypeError(f"The default_value of {key!r} has the wrong type. {error}") from None
    if values.size != shape.num_elements():
        raise ShapeError(f"The default_value of {key!r} has {values.size} values, unlike {shape}.")
    return Eager(values.reshape([size or 0 for size in shape]).copy(), dtype)


def _fixed(requests: Requests, key: Any, feature: specs.FixedLenFeature, lists: bool) -> Assembler:
    shape = TensorShape(feature.shape)
    if shape.rank and shape[0] is None:
        raise ShapeError(f"Feature {key!r} has an unknown first size. Use FixedLenSequenceFeature.")
    required = feature.default_value is None
    results = requests.ask(key, feature.dtype, "fixed", shape, required=required)
    if not required:
        requests.features[-1]["default"] = _default(key, feature, shape)
    return lambda parsed: parsed[results.values]


def _pieces(
    requests: Requests, key: Any, feature: specs.FixedLenSequenceFeature, lists: bool
) -> Assembler:
    if lists and feature.default_value is not None:
        raise ShapeError(f"The feature list {key!r} cannot have a default_value.")
    if not lists and not feature.allow_missing:
        raise ShapeError(f"The FixedLenSequenceFeature {key!r} needs allow_missing=True here.")
    has_default = feature.default_value is not None
    padding = _default(key, feature, TensorShape(())) if has_default else None
    if padding is None:
        padding = zero_of(_dtypes.as_dtype(feature.dtype))
    results = requests.ask(
        key,
        feature.dtype,
        "fixed_steps" if lists else "variable",
        feature.shape,
        required=not feature.allow_missing,
        padding=padding if requests.batch else None,
    )
    if lists:
        requests.lengths[key] = results.lengths[0]
    return lambda parsed: parsed[results.values]


def _variable(requests: Requests, key: Any, feature: specs.VarLenFeature, lists: bool) -> Assembler:
    results = requests.ask(key, feature.dtype, "variable_steps" if lists else "variable")
    shape = TensorShape([*requests.batch, *[None] * len(results.lengths)])
    types = [(_dtypes.int64, (None, shape.rank)), (_dtypes.int64, (shape.rank,))]
    layout = Operation("sparse_layout", can_fail=False)

    def assemble(parsed: Sequence[Tensor]) -> SparseTensor:
        indices, dense_shape = apply_all(layout, [parsed[at] for at in results.lengths], types)
        return SparseTensor._of([indices, parsed[results.values], dense_shape], shape)

    return assemble


def splits_from_lengths(lengths: Tensor, dtype: DType) -> Tensor:
    rows = lengths.shape[0]
    shape = [None if rows is None else rows + 1]
    return apply("splits_from_lengths", [lengths], dtype, shape, dtype=dtype)


def _ragged(requests: Requests, key: Any, feature: specs.RaggedFeature, lists: bool) -> Assembler:
    value_key = key if feature.value_key is None else feature.value_key
    results = requests.ask(value_key, feature.dtype, "variable_steps" if lists else "variable")
    dtype = _dtypes.as_dtype(feature.row_splits_dtype)
    # One record's own length is no partition.
    levels = results.lengths if requests.batch else results.lengths[1:]

    def assemble(parsed: Sequence[Tensor]) -> Any:
        if not levels:
            return parsed[results.values]
        splits = [splits_from_lengths(parsed[at], dtype) for at in levels]
        return RaggedTensor._of([parsed[results.values], *splits], TensorShape(None))

    return assemble


_Reader = Callable[[Requests, Any, Any, bool], Assembler]
_LIST_READERS: dict[str, _Reader] = {
    "FixedLenSequenceFeature": _pieces,
    "VarLenFeature": _variable,
    "RaggedFeature": _ragged,
}
_READERS: dict[str, _Reader] = {"FixedLenFeature": _fixed, **_LIST_READERS}
