"""`map_fn`: a function on each slice of a tensor."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from feedline._base import dtypes, nest
from feedline._base.dtypes import DType
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._ops import casts, joining, sequences, shapes
from feedline._program import context
from feedline._program.program import Operation
from feedline._trace import tracer
from feedline._trace.control.loops import iteration, nested_draws
from feedline._values.convert import convert
from feedline._values.dispatch import apply_all
from feedline._values.ragged import RaggedTensor, RaggedTensorSpec
from feedline._values.sparse import SparseTensor
from feedline._values.spec import TensorSpec, TensorType, TypeSpec
from feedline._values.tensor import Eager, Tensor


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
    fn_output_signature: Any = None,
) -> Any:
    """The results of `fn` for each slice of `elems` along the first axis, stacked.

    In a traced function all slices run as one block, and random operations draw new values for
    each.

    Args:
        fn: A function of one slice.
        elems: A dense or ragged tensor, or a nest of them with one length.
        dtype: An older name for `fn_output_signature`.
        parallel_iterations: Has no effect.
        back_prop: Has no effect.
        swap_memory: Has no effect.
        infer_shape: Has no effect.
        fn_output_signature: The dtypes or specs of what `fn` returns, if that differs from what it
            takes. A `RaggedTensorSpec` lets the results differ in length.

    Raises:
        TypeError: If `fn` returns something other than it should.
        ValueError: If `elems` holds scalars, or tensors of different lengths.

    Example:
        >>> tf.map_fn(tf.reduce_sum, tf.constant([[1, 2], [3, 4]])).numpy().tolist()
        [3, 7]
    """
    if not callable(fn):
        raise DTypeError(f"fn must be a function, not {fn!r}.")
    signature = dtype if fn_output_signature is None else fn_output_signature
    return _SliceMap(fn, elems, signature).result()


def vectorized_map(
    fn: Callable[[Any], Any], elems: Any, fallback_to_while_loop: bool = True, warn: bool = True
) -> Any:
    """`map_fn` for a function that returns dense tensors, whose dtypes need not be given.

    Args:
        fn: A function of one slice.
        elems: A dense or ragged tensor, or a nest of them with one length.
        fallback_to_while_loop: Has no effect.
        warn: Has no effect.

    Raises:
        TypeError: If `fn` returns something other than it should.
        ValueError: If `elems` holds scalars, or tensors of different lengths.
    """
    return _SliceMap(fn, elems, _ANY).result()


_ANY = object()  # in place of a signature: whatever the function returns


def _sliceable(value: Any) -> Any:
    if isinstance(value, SparseTensor):
        raise DTypeError("map_fn cannot slice a sparse tensor. Make it dense or ragged first.")
    value = value if isinstance(value, RaggedTensor) else convert(value)
    if value.shape.rank == 0:
        raise ShapeError("elems must be tensors that have a first axis, not scalars.")
    return value


def _slice_spec(value: Any) -> TypeSpec:
    if not isinstance(value, RaggedTensor):
        return TensorSpec(None, value.dtype)
    return RaggedTensorSpec(None, value.dtype, value.ragged_rank - 1, value.row_splits.dtype)


def _as_spec(entry: Any) -> TypeSpec:
    if isinstance(entry, TypeSpec) and not isinstance(entry, (TensorSpec, RaggedTensorSpec)):
        raise DTypeError(f"map_fn can give dense and ragged tensors, but not {entry}.")
    return entry if isinstance(entry, TypeSpec) else TensorSpec(None, entry)


class _SliceMap:
    """To the core, a ragged result is its values and row lengths, which are concatenated."""

    def __init__(self, fn: Callable[[Any], Any], elems: Any, signature: Any) -> None:
        self._fn = context.converted(fn)
        self._elems = elems = nest.map_structure(_sliceable, elems)
        self._draws = nested_draws()
        self._specs: Any = None
        if signature is None:
            self._specs = nest.map_structure(_slice_spec, elems)
        elif signature is not _ANY:
            self._specs = nest.map_structure(_as_spec, signature)
        leaves = nest.flatten(elems)
        # A ragged tensor is read by the number of its row.
        self._sliced = [_row_numbers(x) if isinstance(x, RaggedTensor) else x for x in leaves]
        lengths = {leaf.shape[0] for leaf in self._sliced} - {None}
        if not leaves or len(lengths) > 1:
            raise ShapeError(f"elems must be tensors of one length, not of {lengths}.")
        self._length = next(iter(lengths), None)

    def record(self) -> list[Tensor]:
        body = self._trace()
        types = self._joined_types(body)
        attrs = {
            "body": body.program,
            "count": len(self._sliced),
            "concatenates": self._concatenates(),
            "empties": [_empty(*each) for each in types],
        }
        return apply_all(Operation("map_fn", attrs), [*self._sliced, *body.captures], types)

    def run(self) -> list[Tensor]:
        results = []
        for index, slices in enumerate(zip(*self._sliced, strict=True)):
            with iteration(self._draws, index):
                results.append(self._call(*slices))
        if not results:
            return self._without_slices()
        columns = zip(self._concatenates(), zip(*results, strict=True), strict=True)
        return [
            joining.concat(parts, 0) if flag else joining.stack(parts) for flag, parts in columns
        ]

    def result(self) -> Any:
        parts, leaves = iter(self.record() if context.is_tracing() else self.run()), []
        for spec in nest.flatten(self._specs):
            values: Any = next(parts)
            if isinstance(spec, RaggedTensorSpec):
                lengths = [next(parts) for _ in range(spec.ragged_rank + 1)]
                values = RaggedTensor.from_nested_row_lengths(values, lengths, validate=False)
            leaves.append(values)
        return nest.pack_sequence_as(self._specs, leaves)

    def _trace(self) -> tracer.Traced:
        with context.entered(draws=self._draws):
            return tracer.trace(self._call, [(x.dtype, x.shape[1:]) for x in self._sliced])

    def _without_slices(self) -> list[Tensor]:
        """The function is traced, if it can be, to learn the shapes that it would have given."""
        try:
            with context.entered(demands=[]):
                types = self._joined_types(self._trace())
        except Exception:
            if self._specs is None:
                raise
            types = [each for spec in nest.flatten(self._specs) for each in _blind_types(spec)]
        return [_empty(*each) for each in types]

    def _joined_types(self, body: tracer.Traced) -> list[TensorType]:
        types = []
        for flag, spec in zip(self._concatenates(), body.specs, strict=True):
            first, rest = (None, spec.shape[1:]) if flag else (self._length, spec.shape)
            types.append((spec.dtype, TensorShape([first]).concatenate(rest)))
        return types

    def _concatenates(self) -> list[bool]:
        flags = []
        for spec in nest.flatten(self._specs):
            is_ragged = isinstance(spec, RaggedTensorSpec)
            flags += [True, False, *[True] * spec.ragged_rank] if is_ragged else [False]
        return flags

    def _call(self, *slices: Tensor) -> list[Tensor]:
        pairs = zip(nest.flatten(self._elems), slices, strict=True)
        leaves = [whole[part] if isinstance(whole, RaggedTensor) else part for whole, part in pairs]
        result = self._fn(nest.pack_sequence_as(self._elems, leaves))
        if self._specs is None:
            self._specs = nest.map_structure(lambda x: TensorSpec(None, convert(x).dtype), result)
        try:
            nest.assert_same_structure(self._specs, result, check_types=False)
            values = zip(nest.flatten(self._specs), nest.flatten(result), strict=True)
            return [component for pair in values for component in _components(*pair)]
        except (TypeError, ValueError) as error:
            raise DTypeError(
                f"fn must return what fn_output_signature says, or else what it takes. {error}"
            ) from None


def _row_numbers(ragged: RaggedTensor) -> Tensor:
    return sequences.range(shapes.size(ragged.row_splits, dtypes.int64) - 1)


def _components(spec: Any, value: Any) -> list[Tensor]:
    if isinstance(spec, TensorSpec):
        tensor = convert(value, spec.dtype)
        return [tensor if spec.shape.rank is None else shapes.ensure_shape(tensor, spec.shape)]
    if spec.ragged_rank and not isinstance(value, RaggedTensor):
        value = RaggedTensor.from_tensor(value, ragged_rank=spec.ragged_rank)
    values, *splits = value._components() if isinstance(value, RaggedTensor) else [value]
    if len(splits) != spec.ragged_rank:
        raise DTypeError(f"Expected the ragged rank {spec.ragged_rank}, but got {len(splits)}.")
    values = convert(values, spec.dtype)
    lengths = [each[1:] - each[:-1] for each in splits]
    lengths.insert(0, shapes.shape(lengths[0] if lengths else values)[0])
    return [values, *(casts.cast(each, spec.row_splits_dtype) for each in lengths)]


def _blind_types(spec: Any) -> list[TensorType]:
    if isinstance(spec, TensorSpec):
        return [(spec.dtype, TensorShape([0]).concatenate(spec.shape))]
    values = TensorShape([0]).concatenate(spec.shape[spec.ragged_rank + 1 :])
    return [
        (spec.dtype, values),
        *[(spec.row_splits_dtype, TensorShape([0]))] * (spec.ragged_rank + 1),
    ]


def _empty(dtype: DType, shape: TensorShape) -> Tensor:
    sizes = [size or 0 for size in shape[1:]] if shape else []
    return Eager(np.empty([0, *sizes], dtype._numpy), dtype)
