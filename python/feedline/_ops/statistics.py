"""Counts, histograms and measures of spread."""

from __future__ import annotations

from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops import static
from feedline._ops.assertions import require_known
from feedline._ops.broadcasting import FLOAT, NUMBER, REAL, on_values, require
from feedline._ops.casts import cast
from feedline._ops.creation import ones_like
from feedline._ops.elementwise import maximum, minimum, squared_difference
from feedline._ops.float_functions import exp, is_finite, log, sqrt
from feedline._ops.logic import where
from feedline._ops.reductions import reduce_max, reduce_mean, reduce_sum
from feedline._ops.scans import cumsum
from feedline._ops.segments import segment_sizes, segment_totals
from feedline._ops.shapes import reshape, shape
from feedline._values.convert import convert, convert_alike, index_dtype
from feedline._values.dispatch import apply
from feedline._values.operands import T, TensorLike
from feedline._values.ragged import RaggedTensor, dense_or_ragged
from feedline._values.tensor import Tensor, zero_of


def moments(
    x: Any, axes: Any, shift: Any = None, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance over some axes.

    Args:
        x: A dense tensor of floats.
        axes: The axes to reduce.
        shift: Has no effect.
        keepdims: Keeps the reduced axes, with size 1.

    Raises:
        TypeError: If the function does not take the tensor's dtype.
        ValueError: If an axis is out of range.
    """
    return reduce_mean(x, axes, keepdims), reduce_variance(x, axes, keepdims)


def reduce_variance(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Any:
    """The mean squared distance of floats from their mean over `axis`.

    Args:
        input_tensor: A dense tensor of floats, or a ragged tensor.
        axis: One axis, a list of them, or None for all.
        keepdims: Keeps the reduced axes, with size 1.

    Raises:
        TypeError: If the function does not take the tensor's dtype.
        ValueError: If an axis is out of range.
    """
    x = dense_or_ragged(input_tensor)
    if isinstance(x, RaggedTensor):  # whose means do not broadcast along an outer axis
        wide = cast(x, dtypes.float64)
        squares, mean = (reduce_mean(each, axis, keepdims) for each in (wide * wide, wide))
        variance = maximum(squares - mean * mean, 0)
        return cast(variance, x.dtype) if x.dtype.is_floating else variance
    require("reduce_variance", x.dtype, FLOAT)
    return reduce_mean(squared_difference(x, reduce_mean(x, axis, True)), axis, keepdims)


def reduce_std(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Any:
    """The standard deviation: the square root of `reduce_variance`.

    Args:
        input_tensor: A dense tensor of floats, or a ragged tensor.
        axis: One axis, a list of them, or None for all.
        keepdims: Keeps the reduced axes, with size 1.

    Raises:
        TypeError: If the function does not take the tensor's dtype.
        ValueError: If an axis is out of range.
    """
    return sqrt(reduce_variance(input_tensor, axis, keepdims))


def reduce_logsumexp(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """`log(reduce_sum(exp(input_tensor)))`, without overflow.

    Args:
        input_tensor: A dense tensor of floats.
        axis: One axis, a list of them, or None for all.
        keepdims: Keeps the reduced axes, with size 1.

    Raises:
        TypeError: If the function does not take the tensor's dtype.
        ValueError: If an axis is out of range.
    """
    x = convert(input_tensor)
    highest = reduce_max(x, axis, True)
    shift = where(is_finite(highest), highest, 0)
    return log(reduce_sum(exp(x - shift), axis, keepdims)) + reduce_sum(shift, axis, keepdims)


def count_nonzero(
    input: T | TensorLike,
    axis: Any = None,
    keepdims: bool | None = None,
    dtype: Any = dtypes.int64,
    name: str | None = None,
) -> T | Tensor:
    """How many items over `axis` are not zero, false or an empty string.

    Args:
        input: A dense or ragged tensor.
        axis: One axis, a list of them, or None for all.
        keepdims: Keeps the reduced axes, with size 1.
        dtype: The dtype of the counts.

    Raises:
        ValueError: If an axis is out of range.
    """
    present = on_values(lambda x: convert(x) != zero_of(convert(x).dtype), input)
    return cast(reduce_sum(cast(present, dtypes.int64), axis, bool(keepdims)), dtype)


def bincount(
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    axis: Any = None,
    binary_output: bool = False,
) -> Tensor:
    """Counts how often each integer from 0 to the highest occurs.

    Args:
        arr: Integers that are not negative.
        weights: What each integer adds to its bin instead of 1, in the shape of `arr`.
        minlength: The least number of bins.
        maxlength: The greatest number of bins. Higher integers are left out.
        dtype: The dtype of the counts, if there are no weights.
        axis: With -1, each row of a matrix is counted apart.
        binary_output: Gives 1 for each integer that occurs, however often.

    Raises:
        ValueError: If `axis` is not None, 0 or -1, or `weights` comes with `binary_output`.

    Example:
        >>> tf.math.bincount([1, 1, 3]).numpy().tolist()
        [0, 2, 0, 1]
    """
    static.require_choice("bincount's axis", axis, (None, 0, -1))
    if weights is not None and binary_output:
        raise ShapeError("bincount takes weights or binary_output, but not both.")
    ids = static.integers(arr, "arr")
    ids = ids if ids.dtype is dtypes.int32 else cast(ids, dtypes.int64)
    amounts = None if weights is None else convert(weights)
    require("bincount", dtypes.as_dtype(dtype) if amounts is None else amounts.dtype, NUMBER)
    if amounts is not None:
        static.merged([ids.shape, amounts.shape], "weights must have the shape of arr")
    least = 0 if minlength is None else cast(minlength, dtypes.int64)
    bins = maximum(cast(reduce_max(ids), dtypes.int64) + 1, least)
    if maxlength is not None:
        bins = minimum(bins, cast(maxlength, dtypes.int64))
    if axis == -1 and ids.shape.rank != 1:
        amounts = ones_like(ids, dtype) if amounts is None else amounts
        counts = _count_rows(cast(ids, dtypes.int64), amounts, bins)
    elif amounts is None:
        counts = segment_sizes(ids, bins, dtype, bins=True)
    else:
        counts = segment_totals("sum", amounts, ids, bins, bins=True)
    return cast(counts > 0, counts.dtype) if binary_output else counts


def _count_rows(ids: Tensor, amounts: Tensor, bins: Tensor) -> Tensor:
    if ids.shape.rank != 2:
        raise ShapeError(f"With axis=-1, bincount takes a vector or a matrix, not {ids.shape}.")
    rows = shape(ids, dtypes.int64)[0]
    starts = cumsum(ones_like(ids), exclusive=True) * bins
    places = where(ids < 0, ids, where(ids < bins, starts + ids, rows * bins))
    return reshape(segment_totals("sum", amounts, places, rows * bins, bins=True), [rows, bins])


def histogram_fixed_width(
    values: Any,
    value_range: Any,
    nbins: Any = 100,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Counts values in bins of equal width.

    Args:
        values: Real numbers. Those beyond the range count for the first or the last bin.
        value_range: The lower end of the first bin, and the upper end of the last.
        nbins: The number of bins.
        dtype: int32 or int64, for the counts.

    Raises:
        ValueError: If `nbins` is not positive.
        errors.InvalidArgumentError: If a value is NaN.
    """
    inputs = convert_alike(values, value_range)
    require("histogram_fixed_width", inputs[0].dtype, REAL)
    if inputs[0].dtype not in (dtypes.int32, dtypes.float32):
        inputs = [cast(tensor, dtypes.float64) for tensor in inputs]
    bins = static.integers(nbins, "nbins", 0)
    count = static.known_integer(bins)
    if count is not None and count < 1:
        raise ShapeError(f"nbins must be positive, not {count}.")
    counts = apply("histogram", [*inputs, bins], dtypes.int32, [count])
    return cast(counts, index_dtype(dtype))


def histogram_fixed_width_bins(
    values: Any,
    value_range: Any,
    nbins: Any = 100,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """The number of the bin in which `histogram_fixed_width` counts each value.

    Args:
        values: Real numbers. Those outside the range belong to the first or the last bin.
        value_range: The lowest and the highest value.
        nbins: The number of bins.
        dtype: int32 or int64.
    """
    x, ends = convert_alike(values, value_range)
    fractions = (x - ends[0]) / (ends[1] - ends[0])
    bins = cast(static.integers(nbins, "nbins", 0), fractions.dtype)
    require_known((ends[0] < ends[1]) & (bins > 0), ["The range must rise, and nbins be positive."])
    return convert(cast(maximum(minimum(fractions * bins, bins - 1), 0), index_dtype(dtype)))
