"""Indexing and slicing ragged tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._ops.casts import cast
from feedline._program.program import Operation
from feedline._values.convert import convert
from feedline._values.dispatch import apply_all
from feedline._values.ragged import RaggedTensor, dense_or_ragged, divide
from feedline._values.tensor import Eager, Tensor

_FAR = 2**62  # beyond the end of any row
_ALL = slice(None)


def _select(
    name: str, ragged: RaggedTensor, arguments: Sequence[Tensor], outer: list[int | None]
) -> RaggedTensor:
    """Runs a kernel that chooses entries. `outer` has the result's first two sizes."""
    parts = ragged._components()
    types: list[Any] = [(ragged.dtype, TensorShape([None]).concatenate(parts[0].shape[1:]))]
    types += [(ragged._splits_dtype, [None if outer[0] is None else outer[0] + 1])]
    types += [(ragged._splits_dtype, [None])] * (ragged.ragged_rank - 1)
    chosen = apply_all(Operation(name), [*arguments, *parts], types)
    return ragged._of(chosen, TensorShape(outer).concatenate(ragged.shape[2:]))


def gather_rows(ragged: RaggedTensor, rows: Tensor) -> RaggedTensor:
    return _select("ragged_gather", ragged, [rows], [rows.shape.num_elements(), ragged.shape[1]])


def cut_rows(ragged: RaggedTensor, lengths: Tensor) -> RaggedTensor:
    """Keeps the first `lengths[i]` entries of row i, as `[:n]` would."""
    return _select(
        "ragged_slice", ragged, [_scalar(0), lengths, _scalar(1)], [ragged.shape[0], None]
    )


def _scalar(value: Any) -> Tensor:
    tensor = convert(value, hint=dtypes.int64)
    if not tensor.dtype.is_integer or tensor.shape.rank not in (0, None):
        raise DTypeError(f"A ragged tensor takes integers, slices, ... and None, not {value!r}.")
    return tensor


def _is_all(key: Any) -> bool:
    return isinstance(key, slice) and all(end is None for end in (key.start, key.stop, key.step))


def _slice_each_row(ragged: RaggedTensor, key: slice) -> RaggedTensor:
    step = _scalar(1 if key.step is None else key.step)
    if isinstance(step, Eager):
        if int(step) == 0:
            raise ShapeError("A slice's step cannot be 0.")
        far: Any = _FAR if int(step) > 0 else -_FAR
    else:
        far = (cast(step > 0, dtypes.int64) * 2 - 1) * _FAR
    start = _scalar(-far if key.start is None else key.start)
    bounds = [start, _scalar(far if key.stop is None else key.stop), step]
    known = [int(bound) for bound in bounds if isinstance(bound, Eager)]
    size = ragged.shape[1]
    length = len(range(size)[slice(*known)]) if size is not None and len(known) == 3 else None
    return _select("ragged_slice", ragged, bounds, [ragged.shape[0], length])


def _as_one_row(ragged: RaggedTensor) -> RaggedTensor:
    return divide(ragged, "uniform", ragged.nrows(), False, 1)


def _check_range(index: Tensor, size: int | None) -> None:
    if isinstance(index, Eager) and size is not None and not -size <= int(index) < size:
        raise IndexError(f"The index {int(index)} is out of range for {size} entries.")


def _index(value: Any, keys: tuple[Any, ...]) -> Any:
    """`value[keys]`, with no ellipsis among the keys."""
    if all(map(_is_all, keys)):
        return value
    if not isinstance(value, RaggedTensor):
        return convert(value)[keys]
    key, rest = keys[0], keys[1:]
    if key is None:
        inner = _index(value, rest)
        return _as_one_row(inner) if isinstance(inner, RaggedTensor) else inner[None]
    if not isinstance(key, slice):
        _check_range(_scalar(key), value.shape[0])
        row = dense_or_ragged(gather_rows(value, _scalar(key)).values)
        row.set_shape(value.shape[1:])
        return _index(row, rest)
    if not _is_all(key):
        sliced = _slice_each_row(_as_one_row(value), key)
        value = sliced.values
        value.set_shape(sliced.shape[1:])
    return _index_within_rows(value, rest)


def _index_within_rows(ragged: Any, keys: tuple[Any, ...]) -> Any:
    if not keys:
        return ragged
    key, rest = keys[0], keys[1:]
    if key is None:
        inner = _index_within_rows(ragged, rest)
        return (
            divide(inner, "uniform", 1, False)
            if isinstance(inner, RaggedTensor)
            else inner[:, None]
        )
    if isinstance(key, slice):
        sliced = ragged if _is_all(key) else _slice_each_row(ragged, key)
        return sliced.with_values(_index(sliced.values, (_ALL, *rest)))
    size, index = ragged.shape[1], _scalar(key)
    if size is None or not isinstance(index, Eager):
        raise ShapeError("Rows of different lengths have no common index. Use a slice, as [:, :1].")
    _check_range(index, size)
    place = int(index) % size
    return _index(_slice_each_row(ragged, slice(place, place + 1)).values, (_ALL, *rest))


def getitem(ragged: RaggedTensor, key: Any) -> Any:
    keys = tuple(key) if isinstance(key, (tuple, list)) else (key,)
    named = sum(each is not None and each is not ... for each in keys)
    ellipses = [at for at, each in enumerate(keys) if each is ...]
    rank = ragged._shape.rank
    if len(ellipses) > 1 or (rank is not None and named > rank):
        raise IndexError(f"Too many indices for a ragged tensor of shape {ragged._shape}.")
    for at in ellipses:
        if rank is None:
            raise ShapeError("An ellipsis needs a tensor whose rank is known.")
        keys = (*keys[:at], *[_ALL] * (rank - named), *keys[at + 1 :])
    return _index(ragged, keys)
