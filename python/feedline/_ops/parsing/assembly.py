"""For each kind of feature spec: what to ask the parser for, and how to make the value of it."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from feedline._base import dtypes, errors
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._ops.parsing import features as specs
from feedline._ops.parsing.features import key_bytes
from feedline._ops.parsing.requests import Requests, Results
from feedline._ops.shapes import reshape
from feedline._ops.sparse import reorder
from feedline._program.program import Operation
from feedline._values.convert import convert
from feedline._values.dispatch import apply, apply_all
from feedline._values.ragged import RaggedTensor, splits_from_lengths, with_splits
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Eager, Tensor, zero_of

# Makes a value from the parser's results.
Assembler = Callable[[Sequence[Tensor]], Any]


def ask_for_all(
    requests: Requests, features: Mapping[Any, Any], *, lists: bool
) -> dict[Any, Assembler]:
    if not isinstance(features, Mapping):
        raise DTypeError(f"The features must be a dict of feature specs, not {features!r}.")
    readers = _LIST_READERS if lists else _READERS
    assemblers = {}
    for key in sorted(features, key=str):
        feature = features[key]
        # By name, so that TensorFlow's own specs serve as well.
        reader = readers.get(type(feature).__name__)
        if reader is None:
            kinds = ", ".join(readers)
            raise ShapeError(f"The spec of {key!r} must be one of {kinds}, not {feature!r}.")
        assemblers[key] = reader(requests, key, feature, lists)
    return assemblers


def tensorflow_order(features: Mapping[Any, Any]) -> list[Any]:
    """The keys as TensorFlow returns them: those that it parses as sparse, dense and ragged
    tensors, and then those that it builds from other keys."""
    keys = sorted(features, key=str)
    sparse, dense, ragged = [], [], []
    for key in keys:
        feature = features[key]
        match type(feature).__name__:
            case "VarLenFeature":
                sparse.append(key)
            case "SparseFeature":
                sparse += [*sorted(_index_keys(feature)), feature.value_key]
            case "RaggedFeature":
                ragged.append(key if feature.value_key is None else feature.value_key)
                ragged += [getattr(partition, "key", None) for partition in feature.partitions]
            case _:
                dense.append(key)
    return [key for key in dict.fromkeys([*sparse, *dense, *ragged, *keys]) if key in features]


def _default(key: Any, feature: Any, shape: TensorShape) -> Eager:
    dtype = dtypes.as_dtype(feature.dtype)
    try:
        values = np.asarray(convert(feature.default_value, dtype))
    except DTypeError as error:
        raise DTypeError(f"The default_value of {key!r} has the wrong type. {error}") from None
    if values.size != shape.num_elements():
        raise ShapeError(f"The default_value of {key!r} has {values.size} values, unlike {shape}.")
    return Eager(values.reshape([size or 0 for size in shape]), dtype)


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
        padding = zero_of(dtypes.as_dtype(feature.dtype))
    results = requests.ask(
        key,
        feature.dtype,
        "fixed_steps" if lists else "variable",
        feature.shape,
        required=not feature.allow_missing,
        padding=padding if requests.batch else None,
    )
    (requests.lengths if lists else requests.counts)[key] = results.lengths[0]
    return lambda parsed: parsed[results.values]


def _variable(requests: Requests, key: Any, feature: specs.VarLenFeature, lists: bool) -> Assembler:
    results = requests.ask(key, feature.dtype, "variable_steps" if lists else "variable")
    shape = TensorShape([*requests.batch, *[None] * len(results.lengths)])
    types = [(dtypes.int64, (None, shape.rank)), (dtypes.int64, (shape.rank,))]
    layout = Operation("sparse_layout", can_fail=False)

    def assemble(parsed: Sequence[Tensor]) -> SparseTensor:
        indices, dense_shape = apply_all(layout, [parsed[at] for at in results.lengths], types)
        sparse = SparseTensor._of([indices, parsed[results.values], dense_shape], shape)
        sparse._is_full = shape.rank == 1
        return sparse

    return assemble


def _index_keys(feature: specs.SparseFeature) -> list[Any]:
    one_key = isinstance(feature.index_key, (str, bytes))
    return [feature.index_key] if one_key else list(feature.index_key or ())


def _sparse(requests: Requests, key: Any, feature: specs.SparseFeature, lists: bool) -> Assembler:
    index_keys = _index_keys(feature)
    sizes = [] if feature.size is None else np.ravel(feature.size).tolist()
    if not (index_keys and all(index_keys) and feature.value_key):
        raise ShapeError(f"The SparseFeature {key!r} needs an index_key and a value_key.")
    if len(sizes) != len(index_keys) or not all(type(n) is int and n >= 0 for n in sizes):
        raise ShapeError(f"The SparseFeature {key!r} needs a size for each index key: {sizes}.")
    values = requests.ask(feature.value_key, feature.dtype, "variable")
    axes = [requests.ask(index_key, dtypes.int64, "variable") for index_key in index_keys]
    inputs = [*values.lengths, *(at for axis in axes for at in (axis.values, *axis.lengths))]
    shape = TensorShape([*requests.batch, *sizes])
    types = [(dtypes.int64, (None, shape.rank)), (dtypes.int64, (shape.rank,))]
    keys = [key_bytes(each) for each in (feature.value_key, *index_keys)]
    layout = Operation("sparse_feature", {"keys": keys, "sizes": sizes})
    already_sorted = feature.already_sorted

    def assemble(parsed: Sequence[Tensor]) -> SparseTensor:
        try:
            indices, dense_shape = apply_all(layout, [parsed[at] for at in inputs], types)
        except errors.InvalidArgumentError as error:
            raise ShapeError(error.message) from None  # TensorFlow's eager error is a ValueError
        sparse = SparseTensor._of([indices, parsed[values.values], dense_shape], shape)
        return sparse if already_sorted else reorder(sparse)

    return assemble


class _Ragged:
    """Assembles a `RaggedFeature`. A group is a record's values, or a step's in a feature list."""

    def __init__(
        self, requests: Requests, key: Any, feature: specs.RaggedFeature, lists: bool
    ) -> None:
        form = "variable_steps" if lists else "variable"
        value_key = key if feature.value_key is None else feature.value_key
        self._values = requests.ask(value_key, feature.dtype, form)
        self._key = key_bytes(value_key)
        self._dtype = dtypes.as_dtype(feature.row_splits_dtype)
        self._is_vector = bool(requests.batch)
        # Innermost first: a uniform length, or an operation with the partition that it reads.
        self._partitions: list[int | tuple[Operation, Results]] = []
        for partition in reversed(feature.partitions):
            encoding = specs.ENCODINGS[type(partition).__name__]
            if encoding == "uniform":
                if operator.index(partition.length) < 1:
                    raise ShapeError(f"The UniformRowLength of {key!r} must be at least 1.")
                self._partitions.append(operator.index(partition.length))
                continue
            results = requests.ask(partition.key, dtypes.int64, form)
            attrs = {"encoding": encoding, "dtype": self._dtype, "validate": feature.validate}
            operation = Operation("split_groups", {**attrs, "key": key_bytes(partition.key)})
            self._partitions.append((operation, results))

    def __call__(self, parsed: Sequence[Tensor]) -> Any:
        values: Any = parsed[self._values.values]
        *steps, groups = (parsed[at] for at in self._values.lengths)
        for partition in self._partitions:
            if isinstance(partition, int):
                values, groups = self._divide_evenly(values, groups, partition)
                continue
            operation, own = partition
            *own_steps, sizes = (parsed[at] for at in own.lengths)
            inputs = [groups, parsed[own.values], sizes, *steps, *own_steps]
            types = [(self._dtype, [None]), (dtypes.int64, groups.shape)]
            splits, groups = apply_all(operation, inputs, types)
            values = with_splits(values, splits)
        # One record's own length is no partition.
        for lengths in reversed([*steps, groups][0 if self._is_vector else 1 :]):
            values = with_splits(values, splits_from_lengths(lengths, self._dtype))
        return values

    def _divide_evenly(self, values: Any, groups: Tensor, length: int) -> tuple[Any, Tensor]:
        attrs: dict[str, Any] = {"length": length, "key": self._key}
        groups = apply("divide_lengths", [groups], dtypes.int64, groups.shape, **attrs)
        if isinstance(values, RaggedTensor):
            return RaggedTensor.from_uniform_row_length(values, length, validate=False), groups
        return reshape(values, [-1, length, *values.shape[1:]]), groups


_Reader = Callable[[Requests, Any, Any, bool], Assembler]
_LIST_READERS: dict[str, _Reader] = {
    "FixedLenSequenceFeature": _pieces,
    "VarLenFeature": _variable,
    "RaggedFeature": _Ragged,
}
_READERS: dict[str, _Reader] = {
    "FixedLenFeature": _fixed,
    "SparseFeature": _sparse,
    **_LIST_READERS,
}
