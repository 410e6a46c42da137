"""Kernels that treat short, long and odd sizes differently give what numpy does at each."""

import itertools
from functools import partial

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same

import feedline as fl

RANDOM = np.random.default_rng(0)
SHAPES = [
    (1,),
    (31,),
    (1300,),
    (700, 2),
    (333, 3),
    (65, 4),
    (9, 7),
    (5, 70),
    (6, 513),
    (4, 35, 5, 3),
]


def numbers(shape, dtype, seed=0):
    """Whole ones, whose sums are exact in any order."""
    return np.random.default_rng(seed).integers(-99, 99, shape).astype(dtype)


def subsets(rank):
    return [axes for n in range(rank + 1) for axes in itertools.combinations(range(rank), n)]


@pytest.mark.parametrize("dtype", "uint8 int16 int32 int64 float32 float64".split())
def test_reductions(dtype):
    for shape in SHAPES:
        x = numbers(shape, dtype)
        for axes in subsets(len(shape)):
            assert_same(fl.reduce_sum(x, axes), x.sum(axes, dtype))
            assert_same(fl.reduce_min(x, axes), x.min(axes))
            assert_same(fl.reduce_max(x, axes), x.max(axes))
            assert_same(fl.reduce_any(x == 7, axes), (x == 7).any(axes))
            assert_same(fl.reduce_mean(x, axes), x.mean(axes, np.float64).astype(dtype))


def test_a_nan_anywhere_is_the_extreme():
    for reduce in (fl.reduce_min, fl.reduce_max):
        x = np.where(np.eye(700, dtype=bool), np.nan, numbers([700, 700], np.float32))
        assert np.isnan([reduce(x, 0), reduce(x, 1)]).all()


def test_a_long_sum_of_floats_is_rounded_once():
    x = RANDOM.random([300_000, 3], np.float32)
    for axis in (None, 0):
        assert_same(fl.reduce_sum(x, axis), x.sum(axis, np.float64).astype(np.float32))


def test_a_total_does_not_depend_on_the_rows_beside_it():
    for shape in SHAPES:
        rows = RANDOM.normal(size=[5, *shape])
        for axes in subsets(len(shape)):
            totals = fl.data.Dataset.from_tensor_slices(rows).map(partial(fl.reduce_sum, axis=axes))
            assert_same(list(totals), [fl.reduce_sum(row, axes) for row in rows])


@pytest.mark.parametrize("dtype", "int32 int64 float32 float64".split())
def test_scans_and_places_of_extremes(dtype):
    for shape in SHAPES:
        x = numbers(shape, dtype)
        for axis in range(len(shape)):
            assert_same(fl.argmax(x, axis), x.argmax(axis))
            assert_same(fl.argmin(x, axis), x.argmin(axis))
            sums = x.cumsum(axis, dtype)
            assert_same(fl.cumsum(x, axis), sums)
            assert_same(fl.cumsum(x, axis, exclusive=True), sums - x)
            after = x.sum(axis, dtype, keepdims=True) - sums
            assert_same(fl.cumsum(x, axis, exclusive=True, reverse=True), after)


@pytest.mark.parametrize("share", [0.5, 0.99, 1])
def test_argmax_passes_over_nans(share):
    for shape in SHAPES:
        x = np.where(RANDOM.random(shape) < share, np.nan, numbers(shape, np.float32))
        for axis in range(len(shape)):
            assert_same(fl.argmax(x, axis), np.nan_to_num(x, nan=-999).argmax(axis))


@pytest.mark.parametrize("dtype", "uint8 float16 float32 int64 complex128".split())
def test_broadcasts(dtype):
    for shape in SHAPES:
        x = numbers(shape, dtype)
        for axes in subsets(len(shape)):
            y = numbers([1 if at in axes else size for at, size in enumerate(shape)], dtype, 1)
            assert_same(fl.subtract(x, y), x - y)
            assert_same(fl.where(y.real > 0, x, y), np.where(y.real > 0, x, y))


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_division_by_one_number(dtype):
    limits = np.iinfo(dtype)
    powers = [2**n + step for n in range(1, limits.bits - 1) for step in (-1, 0, 1)]
    spread = RANDOM.integers(limits.min, limits.max, 40).tolist()
    for y in [*powers, *spread, 100_003, limits.max, -1, limits.min]:
        edges = [end // y * y + step for end in (limits.min, 0, limits.max) for step in (-1, 0, 1)]
        items = [limits.min, limits.max, *spread, *(n for n in edges if abs(n) < limits.max)]
        down = [n // y for n in items]
        truncated = [q + (q < 0 and q * y != n) for n, q in zip(items, down, strict=True)]
        x = fl.constant(np.array(items, dtype))
        for divide, rest, quotients in [
            (fl.math.floordiv, fl.math.floormod, down),
            (fl.truncatediv, fl.truncatemod, truncated),
        ]:
            wrapped = [(q - limits.min) % 2**limits.bits + limits.min for q in quotients]
            assert divide(x, y).numpy().tolist() == wrapped
            rests = [n - q * y for n, q in zip(items, quotients, strict=True)]
            assert rest(x, y).numpy().tolist() == rests


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_matrix_products(dtype):
    sizes = itertools.product([1, 4, 13], [0, 3, 1100], [1, 3, 8, 9, 16, 21, 70])
    for height, depth, width in sizes:
        a = numbers([2, height, depth], dtype) // 4
        for batch in ([], [2], [3, 1]):
            b = numbers([*batch, depth, width], dtype, 1)
            assert_same(fl.matmul(a, b), a @ b)


def test_an_infinity_stays_in_its_line_of_a_product():
    a = np.ones([12, 3], np.float32)
    a[4, 0] = np.inf
    assert_same(fl.matmul(a, np.ones([3, 3], np.float32)), a.sum(1, keepdims=True).repeat(3, 1))


@pytest.mark.parametrize("order", [np.sort, np.asarray])
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_segments(order, dtype):
    ids = order(RANDOM.integers(-1, 9, 500, dtype))
    for shape in ([], [3], [70]):
        x = numbers([500, *shape], np.float32)
        for total in ("sum", "max"):
            ours, theirs = (getattr(each.math, f"unsorted_segment_{total}") for each in (fl, tf))
            assert_same(ours(x, ids, 10), theirs(x, ids, 10))
    assert_same(fl.math.bincount(ids + 1, maxlength=7), np.bincount(ids + 1)[:7].astype(np.int32))


@pytest.mark.parametrize("count", [1, 47, 48, 577, 2001])
def test_many_draws(count):
    def draws(library):
        random = library.random
        return [
            *(random.stateless_uniform([count], [1, 2], dtype=f"float{n}") for n in (16, 32, 64)),
            *(random.stateless_uniform([count], [1, 2], -5, 99, f"int{n}") for n in (32, 64)),
        ]

    assert_same(draws(fl), draws(tf))
    for dtype in ("float32", "float64"):
        ours, theirs = (
            each.random.stateless_normal([count], [3, 4], dtype=dtype) for each in (fl, tf)
        )
        assert_same(ours, theirs, atol=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_sorted_segments_with_long_runs_and_gaps(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.choice([0, 0, 1, 2, 3, 8, 9, 300], rng.integers(12))
    ids = np.repeat(np.arange(len(lengths)), lengths).astype([np.int32, np.int64][seed % 2])
    data = rng.integers(-1, 2, (len(ids), *[[], [3], [2, 40]][seed % 3]))
    data = data.astype([np.float32, np.int32, np.float64, np.int8][seed % 4])
    for name, empty in {"sum": 0, "prod": 1, "min": 0, "max": 0}.items():
        wanted = np.full((ids.max(initial=-1) + 1, *data.shape[1:]), empty, data.dtype)
        for each in np.unique(ids):
            wanted[each] = getattr(np, name)(data[ids == each], 0)
        assert_same(getattr(fl.math, f"segment_{name}")(data, ids), wanted)


@pytest.mark.parametrize("ids", [[-1, 0, 0], [0, 2, 1], [5, 0, 0], [0, 1, -3]])
def test_sorted_segments_refuse_other_orders(ids):
    for name in ("sum", "max", "mean"):
        with pytest.raises(fl.errors.InvalidArgumentError, match="must ascend"):
            getattr(fl.math, f"segment_{name}")([1.0, 2, 3], ids)
