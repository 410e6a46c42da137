"""Our own exp, log, sin and their like, against results of more precision."""

import os

import numpy as np
import pytest
from scipy import special
from support.records import run_python

import feedline as fl

EXACT = {
    **{
        name: getattr(np, name) for name in "exp expm1 log log1p sin cos tan sinh cosh tanh".split()
    },
    **{f"a{name}": getattr(np, f"arc{name}") for name in "sin cos tan sinh cosh tanh".split()},
    "sigmoid": lambda x: np.exp(-np.logaddexp(0, -x)),
    "softplus": lambda x: np.logaddexp(0, x),
}
ONLY_SINGLE = {
    "erf": special.erf,
    "erfc": special.erfc,
    "erfinv": lambda x: np.where(abs(x) <= 1, special.erfinv(x.clip(-1, 1)), np.nan),
    "lgamma": lambda x: np.where(np.isinf(x), np.inf, special.gammaln(x)),
}
WIDER = {np.float32: np.float64, np.float64: np.longdouble}


def corners(dtype):
    limits = np.finfo(dtype)
    sizes = [0, 0.5, 1, 2, 3, 2.5, 2**24 + 2, np.inf, np.nan]
    sizes += [limits.smallest_subnormal, limits.tiny, limits.max]
    return np.array([*sizes, *(-size for size in sizes)], dtype)


def samples(dtype):
    """Every size of number, more of the usual ones, and those next to where something changes."""
    random, limits = np.random.default_rng(0), np.finfo(dtype)
    word = np.dtype(f"u{limits.bits // 8}")
    everywhere = np.frombuffer(random.bytes(100_000 * word.itemsize), dtype)
    usual = random.uniform(-1, 1, [20_000, 5]) * [1, 4, 12, 1.2 * np.log(limits.max), 2e6]
    edges = [0.5, 1, 2, 4, 2**0.5, 2**-0.5, 1e6, 1e18, *np.log([limits.max, limits.tiny])]
    edges += [np.log(limits.smallest_subnormal), *(np.pi / 2 * random.integers(1, 600_000, 300))]
    near = (np.array(edges, dtype).view(word)[:, None] - 20 + np.arange(40, dtype=word)).view(dtype)
    return np.concatenate([corners(dtype), everywhere, usual, near, -near], None, dtype=dtype)


def assert_within(ulps, actual, exact, *arguments):
    actual = actual.numpy()
    rounded = exact.astype(actual.dtype)
    step = np.spacing(np.minimum(np.abs(rounded), np.finfo(actual.dtype).max / 2))
    is_close = (actual == rounded) | (np.abs(actual - exact) <= ulps * step)
    is_right = np.where(
        np.isnan(exact), np.isnan(actual), is_close & (np.signbit(actual) == np.signbit(exact))
    )
    assert is_right.all(), [each[~is_right][:5] for each in (*arguments, actual, exact)]


@pytest.fixture(autouse=True)
def without_numpy_warnings():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize(
    ("name", "dtype"),
    [(name, np.float32) for name in EXACT | ONLY_SINGLE] + [(name, np.float64) for name in EXACT],
)
def test_accuracy(name, dtype):
    x = samples(dtype)
    exact = (EXACT | ONLY_SINGLE)[name](x.astype(WIDER[dtype]))
    assert_within(5, getattr(fl.math, name)(x), exact, x)


def pairs(dtype):
    x = samples(dtype)
    random = np.random.default_rng(1)
    grid = np.meshgrid(corners(dtype), corners(dtype))
    firsts = [grid[0], x, x, x]
    seconds = [grid[1], random.permutation(x), *random.integers(-40, 40, [2, len(x)]) / [[1], [13]]]
    return [np.concatenate(parts, None, dtype=dtype) for parts in (firsts, seconds)]


@pytest.mark.parametrize("dtype", WIDER)
def test_atan2(dtype):
    y, x = pairs(dtype)
    assert_within(4, fl.atan2(y, x), np.arctan2(y, x, dtype=WIDER[dtype]), y, x)


def test_pow():
    x, y = pairs(np.float32)
    assert_within(0.51, fl.pow(x, y), np.power(x, y, dtype=np.float64), x, y)


def test_powers_that_a_float_holds_are_exact():
    x, y = np.mgrid[-11:12, 0:7].astype(np.float32)
    np.testing.assert_array_equal(fl.pow(x, y), x.astype(int) ** y.astype(int))
    np.testing.assert_array_equal(fl.pow(x * x, 0.5), abs(x))


def test_remainders_of_floats_are_exact():
    x, y = pairs(np.float32)
    assert_within(0, fl.truncatemod(x, y), np.fmod(x, y), x, y)
    np.testing.assert_array_equal(fl.math.floormod(x, y), np.mod(x, y))


@pytest.mark.parametrize("name", EXACT | ONLY_SINGLE)
def test_an_item_does_not_depend_on_its_neighbours(name):
    function, x = getattr(fl.math, name), samples(np.float32)[::997]
    np.testing.assert_array_equal(function(x), [function(item) for item in x])


def test_every_half_survives_a_cast_and_ties_go_to_even():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    floats = fl.cast(halves, fl.float32).numpy()
    np.testing.assert_array_equal(floats, halves.astype(np.float32))
    x = np.concatenate([floats, (floats[1:] + floats[:-1]) / 2, samples(np.float32)])
    np.testing.assert_array_equal(fl.cast(x, fl.float16), x.astype(np.float16))


PRINT_RESULTS = """
import hashlib, numpy as np, feedline as fl
random = np.random.default_rng(0)
results = []
for dtype in (np.float32, np.float64):
    x = (random.normal(size=[301, 67]) * random.choice([0.3, 9], 67)).astype(dtype)
    results += [getattr(fl.math, name)(x) for name in NAMES[dtype.__name__]]
    results += [fl.atan2(x, x[0]), fl.matmul(x, x, True), fl.cast(x, fl.float16), fl.argmax(x, 1)]
    results += [fl.reduce_sum(x, axis) for axis in (None, 0, 1)]
    results += [fl.random.stateless_uniform([999], [1, 2], dtype=dtype)]
results += [fl.pow(x.astype(np.float32), 0.7)]
for result in results:
    print(hashlib.sha256(np.nan_to_num(result.numpy(), nan=-1).tobytes()).hexdigest())
"""


def test_every_cpu_gives_the_same_bits():
    names = {"float32": [*EXACT, *ONLY_SINGLE], "float64": [*EXACT]}
    source = f"NAMES = {names}{PRINT_RESULTS}"
    portable = run_python(source, env=os.environ | {"FEEDLINE_CPU": "portable"}).split()
    assert len(set(portable)) > 50
    assert run_python(source).split() == portable
